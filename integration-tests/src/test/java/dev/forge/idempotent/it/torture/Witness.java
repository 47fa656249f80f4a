package dev.forge.idempotent.it.torture;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Stands between an instance's engine and its store, and prints the keys of the calls that ran while a command of theirs
 * failed or came after the lease had ended. It judges that by its own clock and not by what the store answers, so a faulty
 * store cannot excuse itself. It also prints when a write found another call's record, which excuses nothing by itself.
 */
final class Witness implements BeanPostProcessor, MethodInterceptor {

    static final Duration LEASE = Duration.ofSeconds(1);
    static final String SAW = "witnessed ";
    static final String RIVAL = "rival ";

    /** Off, a release deletes anybody's running record: the fault that the checker must find. */
    volatile boolean ownerCheck = true;

    private final Map<Long, Long> leaseEnds = new ConcurrentHashMap<>();
    private final Set<Long> unansweredClaims = ConcurrentHashMap.newKeySet();
    private final Set<Long> confirmed = ConcurrentHashMap.newKeySet();
    private final Map<Digest, Long> owners = new ConcurrentHashMap<>();
    private volatile RecordStore store;

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof RecordStore real)) {
            return bean;
        }
        store = real;
        ProxyFactory proxy = new ProxyFactory(real);
        proxy.addAdvice(this);
        return proxy.getProxy();
    }

    boolean reachesStore() {
        return store.read(new Digest(0, 0))
                .handle((found, failure) -> failure == null && store.trouble().isEmpty())
                .join();
    }

    @Override
    public Object invoke(MethodInvocation call) throws Throwable {
        Object[] arguments = call.getArguments();
        if (call.getMethod().getName().equals("read")
                && arguments[0] instanceof Digest key
                && owners.containsKey(key)) {
            // A write-back reads first, and does not write over another call's finished record.
            return ((CompletableFuture<?>) call.proceed()).whenComplete((found, failure) -> {
                if (found instanceof Optional<?> there
                        && there.orElse(null) instanceof StoredRecord record
                        && record.owner() != owners.get(key)) {
                    System.out.println(RIVAL + System.currentTimeMillis() + " " + key);
                }
            });
        }
        if (arguments.length < 2
                || !(arguments[0] instanceof Digest key)
                || !(arguments[1] instanceof StoredRecord own)) {
            return call.proceed();
        }
        String command = call.getMethod().getName();
        long sent = System.nanoTime();
        CompletableFuture<?> reply = command.equals("release") && !ownerCheck
                ? store.read(key).thenCompose(found -> store.release(key, found.orElse(own)))
                : (CompletableFuture<?>) call.proceed();
        return reply.whenComplete((answer, failure) -> {
            long owner = own.owner();
            boolean writes = command.equals("renew") || command.startsWith("complete");
            Long leaseEnd = leaseEnds.remove(owner);
            // A duplicate whose claim failed has not run, and a write-back that failed is sent again.
            if (writes && !confirmed.contains(owner) && (failure != null || unansweredClaims.contains(owner))) {
                System.out.println(SAW + Limit.OUTAGE + " " + key);
            } else if (failure == null && leaseEnd != null && System.nanoTime() - leaseEnd >= 0) {
                System.out.println(SAW + Limit.LOST_LEASE + " " + key);
            }
            if (writes && answer == RecordStore.Held.BY_ANOTHER) {
                System.out.println(RIVAL + System.currentTimeMillis() + " " + key);
            }
            if (failure != null) {
                if (command.equals("claim")) {
                    unansweredClaims.add(owner);
                }
            } else if (command.startsWith("complete")) {
                confirmed.add(owner);
                owners.put(key, owner);
            } else if (command.equals("renew") || (command.equals("claim") && won(answer, own))) {
                leaseEnds.put(owner, sent + ((Duration) arguments[2]).toNanos());
            }
        });
    }

    private static boolean won(Object answer, StoredRecord own) {
        return ((Optional<?>) answer).map(own::equals).orElse(true);
    }
}
