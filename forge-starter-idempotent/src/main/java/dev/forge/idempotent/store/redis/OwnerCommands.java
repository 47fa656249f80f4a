package dev.forge.idempotent.store.redis;

import static dev.forge.idempotent.store.redis.link.RedisRequest.GET;
import static dev.forge.idempotent.store.redis.link.RedisRequest.PX;
import static dev.forge.idempotent.store.redis.link.RedisRequest.millis;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.spi.RecordStore.Held;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.redis.link.ErrorReply;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Script;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The commands of a call that has claimed its key. Each tells who held the key when it arrived.
 *
 * <p>A script takes Redis three times as long as a {@code SET}, and copies a large value twice. So a completion is
 * {@code SET IFEQ} where the server has that. Elsewhere it is {@code SET XX} if the lease is fresh, and the script if it may
 * have run out.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to the future that is returned.
final class OwnerCommands {

    /** How long a finished call's key is held for its large result, which may wait for longer than the lease. */
    private static final Duration LARGE_RESULT_LEASE = Duration.ofMinutes(1);

    private static final byte[] XX = "XX".getBytes(UTF_8);
    private static final byte[] IFEQ = "IFEQ".getBytes(UTF_8);

    /**
     * A completion, whose record is the value followed by the tail.
     *
     * @param own the owner's running record
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Write(byte[] key, byte[] own, byte[] value, byte[] tail, byte[] millis) {}

    private final LinkLifecycle links;
    private final LargeRecords large;

    private volatile boolean hasSetIfEq = true;
    private volatile boolean hasSetGet = true;

    OwnerCommands(LinkLifecycle links, LargeRecords large) {
        this.links = links;
        this.large = large;
    }

    CompletableFuture<Held> renew(byte[] key, byte[] own, Duration lease) {
        return send(
                links.breaker(),
                new RedisRequest(Script.RENEW, key, own, millis(lease)),
                own,
                new CompletableFuture<>());
    }

    CompletableFuture<Held> release(byte[] key, byte[] own) {
        return send(links.breaker(), new RedisRequest(Script.RELEASE, key, own), own, new CompletableFuture<>());
    }

    /** {@code held} says that the owner's lease has most of its time left. */
    CompletableFuture<Held> complete(byte[] key, byte[] own, StoredRecord finished, Duration expire, boolean held) {
        int size = finished.result().bytes().length;
        if (size >= LargeRecords.BYTES) {
            return large.admit(
                    size,
                    () -> completeLarge(key, own, finished, expire),
                    () -> complete(key, own, finished.withoutResult(), expire, held));
        }
        return write(
                links.breaker(), new Write(key, own, finished.encode(), RedisRequest.NO_TAIL, millis(expire)), held);
    }

    private CompletableFuture<Held> write(Breaker breaker, Write write, boolean held) {
        CompletableFuture<Held> answer = new CompletableFuture<>();
        boolean ifEqual = hasSetIfEq;
        byte[] own = write.own();
        if (!(ifEqual || (held && hasSetGet)) || !breaker.sendsSet()) {
            RedisRequest script = new RedisRequest(Script.COMPLETE, write.key(), write.value(), write.millis());
            return send(breaker, script.withTail(write.tail()), own, answer);
        }
        RedisRequest set = ifEqual
                ? new RedisRequest(null, write.key(), write.value(), IFEQ, own, GET, PX, write.millis())
                : new RedisRequest(null, write.key(), write.value(), XX, GET, PX, write.millis());
        breaker.send(set.withTail(write.tail())).whenComplete((found, failure) -> {
            // Neither writes to a free key, and IFEQ does not write over a rival's running record.
            boolean missed = failure == null
                    && (found == null || (ifEqual && StoredRecord.isRunning(found) && !Arrays.equals(found, own)));
            if (missed || failure instanceof ErrorReply) {
                if (failure instanceof ErrorReply refusal && refusal.is("ERR ")) {
                    hasSetIfEq = false;
                    hasSetGet &= ifEqual;
                }
                send(
                        breaker,
                        set.instead(Script.COMPLETE, write.value(), write.millis())
                                .withTail(write.tail()),
                        own,
                        answer);
            } else {
                sent(breaker, set, holder(found, own), failure, answer);
            }
        });
        return answer;
    }

    /** Secures the key first. That also spares the upload where a finished record is already there. */
    private CompletableFuture<Held> completeLarge(byte[] key, byte[] own, StoredRecord finished, Duration expire) {
        Breaker breaker = links.breaker();
        boolean inFull = expire.compareTo(LARGE_RESULT_LEASE) >= 0;
        Write write =
                new Write(key, own, finished.encodeHeader(), finished.result().bytes(), millis(expire));
        return breaker.ask(new RedisRequest(Script.RENEW, key, own, millis(inFull ? LARGE_RESULT_LEASE : expire)))
                .thenCompose(before -> {
                    Held holder = holder(before, own);
                    if (before != null && !StoredRecord.isRunning(before)) {
                        return CompletableFuture.completedFuture(holder);
                    }
                    return large.write(
                                    write.tail().length,
                                    () -> write(breaker.bulk(), write, inFull && holder != Held.BY_ANOTHER),
                                    () -> completeBare(write, finished))
                            .thenApply(after -> before == null ? Held.BY_NOBODY : after);
                });
    }

    /** Uses the script: if the large result did arrive, {@code SET GET} would return all of it on the link for claims. */
    private CompletableFuture<Held> completeBare(Write write, StoredRecord finished) {
        RedisRequest script = new RedisRequest(
                Script.COMPLETE, write.key(), finished.withoutResult().encode(), write.millis());
        return send(links.breaker(), script, write.own(), new CompletableFuture<>());
    }

    private static CompletableFuture<Held> send(
            Breaker breaker, RedisRequest request, byte[] own, CompletableFuture<Held> answer) {
        breaker.send(request)
                .whenComplete((found, failure) -> sent(breaker, request, holder(found, own), failure, answer));
        return answer;
    }

    private static void sent(
            Breaker breaker,
            RedisRequest request,
            Held holder,
            @Nullable Throwable failure,
            CompletableFuture<Held> answer) {
        if (failure == null) {
            answer.complete(holder);
        } else {
            answer.completeExceptionally(breaker.failed(request, failure));
        }
    }

    private static Held holder(byte @Nullable [] found, byte[] own) {
        if (found == null) {
            return Held.BY_NOBODY;
        }
        return StoredRecord.haveOneOwner(found, own) ? Held.BY_OWNER : Held.BY_ANOTHER;
    }
}
