package dev.forge.idempotent.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.redis.link.ErrorReply;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Script;
import dev.forge.idempotent.store.redis.link.SpinWait;
import dev.forge.idempotent.support.Futures;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * One Redis string per key. Every command names one key and answers with the value that it found. A claim and a
 * completion are one plain {@code SET} where the server has the options for it, and a script elsewhere.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to the future that is returned.
final class RedisRecordStore implements RecordStore {

    private static final Duration MIN_TIMEOUT = Duration.ofMillis(10);

    /** How long a finished call's key is held for its large result, which may wait for longer than the lease. */
    private static final Duration LARGE_RESULT_LEASE = Duration.ofMinutes(1);

    private static final byte[] NX = bytes("NX");
    private static final byte[] GET = bytes("GET");
    private static final byte[] PX = bytes("PX");
    private static final byte[] IFEQ = bytes("IFEQ");

    private final byte[] prefix;
    private final LinkLifecycle links;
    private final LargeRecords large;
    private volatile boolean hasSetNxGet = true;
    private volatile boolean hasSetIfEq = true;

    /** Connects on {@link #open} or the first command, not before. */
    RedisRecordStore(LinkSource source, String prefix, Duration timeout) {
        if (timeout.compareTo(MIN_TIMEOUT) < 0) {
            throw new IllegalArgumentException("idempotent.redis.timeout is " + timeout + ". Set it to 10ms or more.");
        }
        this.prefix = bytes(prefix);
        this.links = new LinkLifecycle(source, prefix, timeout);
        this.large = new LargeRecords(timeout);
    }

    @Override
    public CompletableFuture<Optional<StoredRecord>> claim(Digest digest, StoredRecord running, Duration lease) {
        Breaker breaker = links.breaker();
        byte[] key = key(digest);
        byte[] value = running.encode();
        byte[] millis = millis(lease);
        CompletableFuture<Optional<StoredRecord>> answer = new CompletableFuture<>();
        if (!hasSetNxGet || !breaker.sendsSet() || large.areAround()) {
            return fetch(
                    breaker, new RedisRequest(Script.CLAIM, key, value, millis, LargeRecords.PREVIEW_FROM), answer);
        }
        RedisRequest set = new RedisRequest(null, key, value, NX, GET, PX, millis);
        breaker.send(set).whenComplete((found, failure) -> {
            if (failure instanceof ErrorReply refusal) {
                // Where writes are refused, the script can still read a record.
                hasSetNxGet &= !refusal.is("ERR ");
                fetch(breaker, set.instead(Script.CLAIM, value, millis, LargeRecords.PREVIEW_FROM), answer);
            } else {
                fetched(breaker, set, found, failure, answer);
            }
        });
        return answer;
    }

    @Override
    public CompletableFuture<Held> renew(Digest key, StoredRecord running, Duration lease) {
        byte[] own = running.encode();
        return send(new RedisRequest(Script.RENEW, key(key), own, millis(lease)), own);
    }

    @Override
    public CompletableFuture<Held> complete(
            Digest digest, StoredRecord running, StoredRecord finished, Duration expire) {
        byte[] key = key(digest);
        byte[] own = running.encode();
        int size = finished.result().bytes().length;
        if (size >= LargeRecords.BYTES) {
            return large.admit(
                    size,
                    () -> completeLarge(key, own, finished, expire),
                    () -> complete(digest, running, finished.withoutResult(), expire));
        }
        return complete(links.breaker(), key, own, finished.encode(), RedisRequest.NO_TAIL, expire);
    }

    /** The record is the value followed by the tail. */
    private CompletableFuture<Held> complete(
            Breaker breaker, byte[] key, byte[] own, byte[] value, byte[] tail, Duration expire) {
        byte[] millis = millis(expire);
        CompletableFuture<Held> answer = new CompletableFuture<>();
        if (!hasSetIfEq || !breaker.sendsSet()) {
            return send(breaker, new RedisRequest(Script.COMPLETE, key, value, millis).withTail(tail), own, answer);
        }
        RedisRequest set = new RedisRequest(null, key, value, IFEQ, own, GET, PX, millis).withTail(tail);
        breaker.send(set).whenComplete((found, failure) -> {
            // IFEQ writes only over our own running record. A free key or a rival's running record needs the script.
            boolean missed =
                    failure == null && (found == null || (StoredRecord.isRunning(found) && !Arrays.equals(found, own)));
            if (failure instanceof ErrorReply || missed) {
                hasSetIfEq &= !(failure instanceof ErrorReply refusal && refusal.is("ERR "));
                send(breaker, set.instead(Script.COMPLETE, value, millis).withTail(tail), own, answer);
            } else {
                sent(breaker, set, held(found, own), failure, answer);
            }
        });
        return answer;
    }

    /** Secures the key first. That also spares the upload where a finished record is already there. */
    private CompletableFuture<Held> completeLarge(byte[] key, byte[] own, StoredRecord finished, Duration expire) {
        Breaker breaker = links.breaker();
        Duration lease = expire.compareTo(LARGE_RESULT_LEASE) < 0 ? expire : LARGE_RESULT_LEASE;
        byte[] result = finished.result().bytes();
        return breaker.ask(new RedisRequest(Script.RENEW, key, own, millis(lease)))
                .thenCompose(before -> {
                    if (before != null && !StoredRecord.isRunning(before)) {
                        return CompletableFuture.completedFuture(held(before, own));
                    }
                    return large.write(
                                    result.length,
                                    () -> complete(breaker.bulk(), key, own, finished.encodeHeader(), result, expire),
                                    () -> completeBare(key, own, finished, expire))
                            .thenApply(held -> before == null ? Held.BY_NOBODY : held);
                });
    }

    /** Uses the script: if the large result did arrive, {@code SET GET} would return all of it on the link for claims. */
    private CompletableFuture<Held> completeBare(byte[] key, byte[] own, StoredRecord finished, Duration expire) {
        return send(
                new RedisRequest(Script.COMPLETE, key, finished.withoutResult().encode(), millis(expire)), own);
    }

    @Override
    public CompletableFuture<Held> release(Digest key, StoredRecord running) {
        byte[] own = running.encode();
        return send(new RedisRequest(Script.RELEASE, key(key), own), own);
    }

    @Override
    public CompletableFuture<Optional<StoredRecord>> read(Digest key) {
        RedisRequest request = new RedisRequest(Script.READ, key(key), LargeRecords.PREVIEW_FROM);
        return fetch(links.breaker(), request, new CompletableFuture<>());
    }

    @Override
    public CompletableFuture<Optional<Duration>> timeToLive(Digest key) {
        return links.breaker()
                .ask(new RedisRequest(Script.TIME_TO_LIVE, key(key)))
                .thenApply(left -> Optional.ofNullable(left)
                        .map(millis -> Duration.ofMillis(Long.parseLong(new String(millis, UTF_8)))));
    }

    @Override
    public CompletableFuture<Boolean> forget(Digest key) {
        return forget(new RedisRequest(Script.FORGET, key(key)));
    }

    @Override
    public CompletableFuture<Boolean> forget(Digest key, long owner) {
        byte[] bytes = ByteBuffer.allocate(Long.BYTES).putLong(owner).array();
        return forget(new RedisRequest(Script.FORGET, key(key), bytes));
    }

    private CompletableFuture<Boolean> forget(RedisRequest request) {
        return links.breaker().ask(request).thenApply(forgotten -> forgotten != null);
    }

    private CompletableFuture<Held> send(RedisRequest request, byte[] own) {
        return send(links.breaker(), request, own, new CompletableFuture<>());
    }

    /** Sends an owner's command. */
    private static CompletableFuture<Held> send(
            Breaker breaker, RedisRequest request, byte[] own, CompletableFuture<Held> answer) {
        breaker.send(request)
                .whenComplete((found, failure) -> sent(breaker, request, held(found, own), failure, answer));
        return answer;
    }

    private static void sent(
            Breaker breaker,
            RedisRequest request,
            Held held,
            @Nullable Throwable failure,
            CompletableFuture<Held> answer) {
        if (failure == null) {
            answer.complete(held);
        } else {
            answer.completeExceptionally(breaker.failed(request, failure));
        }
    }

    /** Sends a command that answers with a record. */
    private CompletableFuture<Optional<StoredRecord>> fetch(
            Breaker breaker, RedisRequest request, CompletableFuture<Optional<StoredRecord>> answer) {
        breaker.send(request).whenComplete((found, failure) -> fetched(breaker, request, found, failure, answer));
        return answer;
    }

    private void fetched(
            Breaker breaker,
            RedisRequest request,
            byte @Nullable [] found,
            @Nullable Throwable failure,
            CompletableFuture<Optional<StoredRecord>> answer) {
        try {
            if (failure != null) {
                answer.completeExceptionally(breaker.failed(request, failure));
            } else if (found == null) {
                answer.complete(Optional.empty());
            } else if (LargeRecords.isPreview(found)) {
                large.read(breaker, request.key, found)
                        .thenAccept(record -> answer.complete(Optional.of(record)))
                        .exceptionally(unreadable -> {
                            answer.completeExceptionally(Futures.cause(unreadable));
                            return null;
                        });
            } else {
                if (found.length >= LargeRecords.BYTES) {
                    large.noteSeen();
                }
                answer.complete(Optional.of(StoredRecord.decode(found)));
            }
        } catch (RuntimeException unreadable) {
            answer.completeExceptionally(unreadable);
        }
    }

    private static Held held(byte @Nullable [] found, byte[] own) {
        if (found == null) {
            return Held.BY_NOBODY;
        }
        return StoredRecord.haveOneOwner(found, own) ? Held.BY_OWNER : Held.BY_ANOTHER;
    }

    private byte[] key(Digest digest) {
        return digest.asciiAfter(prefix);
    }

    private static byte[] millis(Duration duration) {
        return bytes(Long.toString(Math.max(1, duration.toMillis())));
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    @Override
    public void open() {
        links.open();
    }

    @Override
    public void pause() {
        links.stop();
    }

    @Override
    public void beforeSleep(Future<?> reply) {
        SpinWait.on(reply);
    }

    @Override
    public long epoch() {
        return links.epoch();
    }

    @Override
    public boolean mayDropRecords() {
        return true;
    }

    @Override
    public Eviction eviction() {
        return links.eviction();
    }

    @Override
    public CompletableFuture<Boolean> isSteady() {
        return links.breaker().isSteady();
    }

    @Override
    public Optional<String> trouble() {
        return links.trouble();
    }

    @Override
    public void close() {
        links.close();
    }
}
