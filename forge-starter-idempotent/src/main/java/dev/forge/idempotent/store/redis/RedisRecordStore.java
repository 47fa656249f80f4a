package dev.forge.idempotent.store.redis;

import static dev.forge.idempotent.store.redis.link.RedisRequest.GET;
import static dev.forge.idempotent.store.redis.link.RedisRequest.PX;
import static dev.forge.idempotent.store.redis.link.RedisRequest.millis;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.RecordStore.Eviction;
import dev.forge.idempotent.spi.RecordStore.Held;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.redis.link.ErrorReply;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Script;
import dev.forge.idempotent.store.redis.link.SpinWait;
import dev.forge.idempotent.store.redis.link.Traces;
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
final class RedisRecordStore implements RecordStore, Traces.Finder {

    private static final Duration MIN_TIMEOUT = Duration.ofMillis(10);

    private static final byte[] NX = bytes("NX");

    private final byte[] prefix;
    private final LinkLifecycle links;
    private final LargeRecords large;
    private final OwnerCommands owners;
    private volatile boolean hasSetNxGet = true;

    /** Connects on {@link #open} or the first command, not before. */
    RedisRecordStore(LinkSource source, String prefix, Duration timeout) {
        if (timeout.compareTo(MIN_TIMEOUT) < 0) {
            throw new IllegalArgumentException("idempotent.redis.timeout is " + timeout + ". Set it to 10ms or more.");
        }
        this.prefix = bytes(prefix);
        this.links = new LinkLifecycle(source, prefix, timeout);
        this.large = new LargeRecords(timeout);
        this.owners = new OwnerCommands(links, large);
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
        return owners.renew(key(key), running.encode(), lease);
    }

    @Override
    public CompletableFuture<Held> complete(Digest key, StoredRecord running, StoredRecord finished, Duration expire) {
        return owners.complete(key(key), running.encode(), finished, expire, false);
    }

    @Override
    public CompletableFuture<Held> completeHeld(
            Digest key, StoredRecord running, StoredRecord finished, Duration expire) {
        return owners.complete(key(key), running.encode(), finished, expire, true);
    }

    @Override
    public CompletableFuture<Held> release(Digest key, StoredRecord running) {
        return owners.release(key(key), running.encode());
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
        // A claim that was sent again finds its own record.
        if (failure == null
                && request.script != Script.READ
                && (found == null || Arrays.equals(found, request.arguments[0]))) {
            breaker.claimed(request.key);
        }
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

    private byte[] key(Digest digest) {
        return digest.asciiAfter(prefix);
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
    public CompletableFuture<Boolean> isFreeOf(Traces traces) {
        return links.breaker().isFreeOf(traces, new String(prefix, UTF_8));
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
