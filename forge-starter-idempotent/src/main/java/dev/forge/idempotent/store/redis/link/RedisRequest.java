package dev.forge.idempotent.store.redis.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One command on one key, and its reply to come. A link does not send a request that is already done. */
public final class RedisRequest extends CompletableFuture<byte @Nullable []> {

    public static final byte[] NO_TAIL = {};
    public static final byte[] GET = "GET".getBytes(UTF_8);
    public static final byte[] PX = "PX".getBytes(UTF_8);

    /** The script to run, or null for {@code SET}. */
    public final @Nullable Script script;

    public final byte[] key;
    public final byte[][] arguments;

    /** The rest of the first argument. It is a large result, which is not to be copied here nor joined in a script. */
    public byte[] tail = NO_TAIL;

    /** The beat of the {@link Watchdog} at which it was sent. */
    long sentAt;

    /** The beat from which its time counts. */
    long countsFrom;

    /** It may have been sent before with no reply, so a refusal does not prove that it changed nothing. */
    public volatile boolean mayHaveRun;

    /** Set once it has failed, for a reply that comes all the same. */
    public volatile @Nullable Runnable onLateReply;

    public RedisRequest(@Nullable Script script, byte[] key, byte[]... arguments) {
        this.script = script;
        this.key = key;
        this.arguments = arguments;
    }

    /** A lifetime as an argument. */
    public static byte[] millis(Duration duration) {
        return Long.toString(Math.max(1, duration.toMillis())).getBytes(UTF_8);
    }

    public RedisRequest withTail(byte[] rest) {
        tail = rest;
        return this;
    }

    /** Takes the reply from a link. */
    public void answer(byte @Nullable [] reply) {
        Runnable late = complete(reply) ? null : onLateReply;
        if (late != null) {
            late.run();
        }
    }

    /** The same job as a script. */
    public RedisRequest instead(Script replacement, byte[]... scriptArguments) {
        RedisRequest request = new RedisRequest(replacement, key, scriptArguments);
        request.mayHaveRun = mayHaveRun;
        return request;
    }
}
