package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.scheduling.JobEntry.Run;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration.Guard;
import dev.forge.idempotent.spi.ReturnType.Style;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Runs one method once for each tick.
 *
 * <p>A scheduler does not begin a task again while it is running, and a lock extends that to the other instances. Where
 * this instance's scheduler does let runs overlap, as behind {@code @Async} or with two schedules on a pool, the later
 * ones do without the lock, since they would be lost otherwise.
 */
final class JobGuard {

    private static final Duration DIRECT_CALL_EXPIRE = Duration.ofMinutes(10);

    /**
     * An instance that finds the lock taken has held its tick's key for a round trip. So the instance that has or just
     * had the lock goes on asking for a busy key for this long, or neither would run that tick.
     */
    private static final long PATIENCE_NANOS = Duration.ofMillis(300).toNanos();

    private final GuardedMethod method;
    private final Guard next;
    private final ScheduledMethods scheduled;
    private final Function<MethodInvocation, @Nullable String> beanName;
    private final Map<String, Integer> callsByGroup = new ConcurrentHashMap<>();
    private volatile long lastReturned = System.nanoTime() - PATIENCE_NANOS;

    JobGuard(
            GuardedMethod method,
            Guard next,
            ScheduledMethods scheduled,
            Function<MethodInvocation, @Nullable String> beanName) {
        this.method = method;
        this.next = next;
        this.scheduled = scheduled;
        this.beanName = beanName;
    }

    /** The scheduler calls a {@code @Scheduled} method. */
    @Nullable
    Object onTick(MethodInvocation invocation, Tick tick) throws Throwable {
        return invoke(invocation, tick, new Run(scheduled.idOf(tick), beanName.apply(invocation), tick.expire()), true);
    }

    /** The application calls a {@code @Scheduled} method, which is a run of its own. */
    @Nullable
    Object directly(MethodInvocation invocation) throws Throwable {
        Run run = new Run(UUID.randomUUID().toString(), beanName.apply(invocation), DIRECT_CALL_EXPIRE);
        return invoke(invocation, null, run, false);
    }

    /** A task of {@link IdempotentJobs} calls the method, perhaps with arguments and more than once. */
    @Nullable
    Object inTask(MethodInvocation invocation, Tick tick, boolean quiet) throws Throwable {
        String call = tick.job.name() + " "
                + method.begin(invocation.getArguments(), EntryPoint.PLAIN).digest();
        Run run = new Run(List.<Object>of(tick.time.toString(), tick.count(call)), call, tick.expire());
        try {
            return invoke(invocation, tick, run, quiet);
        } catch (Throwable failure) {
            tick.uncount(call);
            throw failure;
        }
    }

    private @Nullable Object invoke(MethodInvocation invocation, @Nullable Tick tick, Run run, boolean quiet)
            throws Throwable {
        if (method.style() != Style.VALUE) {
            // Spring waits for nothing that a method returns, except the publisher of a fixed delay.
            boolean awaited = method.style() != Style.FUTURE
                    && tick != null
                    && tick.job.schedule() instanceof Schedule.Fixed fixed
                    && fixed.isDelay();
            return next.invoke(invocation, new JobEntry(method.method(), run, quiet, awaited, null));
        }
        String group = String.valueOf(run.group());
        boolean alone = callsByGroup.merge(group, 1, Integer::sum) == 1;
        try {
            EntryPoint entry = new JobEntry(method.method(), run, quiet, alone, tick == null ? null : patience(alone));
            return alone || tick != null || method.isDryRun()
                    ? next.invoke(invocation, entry)
                    : method.begin(invocation.getArguments(), entry).answer(new Decision.Refuse(ErrorCode.IN_PROGRESS));
        } finally {
            lastReturned = System.nanoTime();
            callsByGroup.computeIfPresent(group, (same, calls) -> calls == 1 ? null : calls - 1);
        }
    }

    private BooleanSupplier patience(boolean alone) {
        long since = alone ? lastReturned : System.nanoTime();
        return () -> System.nanoTime() - since < PATIENCE_NANOS;
    }
}
