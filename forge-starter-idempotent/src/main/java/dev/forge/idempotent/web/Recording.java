package dev.forge.idempotent.web;

import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.support.Futures;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What one request's handler and its response know of each other. A handler that has succeeded defers its call until
 * the response is rendered. The two can end in either order, on any thread.
 */
public final class Recording {

    /** A response that can be recorded, or replaced by a replay. */
    public interface Holder {
        Recording recording();
    }

    /** Why no response is recorded. */
    public enum Loss {
        /** It does not show the handler's value, which is stored in its place. */
        NOT_RENDERED,
        /** It is over the limit. */
        TOO_LARGE,
        /** Too many large ones are on their way to the store. */
        NO_ROOM,
        /** It is a stream. */
        STREAMED
    }

    private static final int LARGE = 32 * 1024;

    /** A response is copied on its way to the store, so a crowd of large ones would fill the heap. The count is the JVM's. */
    private static final long MAX_ON_THEIR_WAY = Runtime.getRuntime().maxMemory() / 16;

    private static final AtomicLong onTheirWay = new AtomicLong();

    private final Stage rendering = new Stage();
    private volatile boolean holding;
    private volatile boolean rendersStoredValue;
    private volatile @Nullable Response replay;
    private volatile int limit;
    private volatile @Nullable Loss loss;

    private volatile @Nullable Response response;

    /** Whether what is written must be held back, because it is to be recorded first. */
    public boolean isHolding() {
        return holding;
    }

    /** The most bytes that may be held. */
    public int limit() {
        return limit;
    }

    /** The response to send in place of whatever else is written. */
    public @Nullable Response replay() {
        return replay;
    }

    /** Whether this is a replay that Spring renders from the first call's value. */
    public boolean rendersStoredValue() {
        return rendersStoredValue;
    }

    /** The response is complete. The future tells when the client may see it. */
    public CompletableFuture<?> finish(Response response) {
        int size = response.body().length;
        if (size < LARGE) {
            return close(Loss.NOT_RENDERED, response);
        }
        long before = onTheirWay.getAndAdd(size);
        if (before > 0 && before + size > MAX_ON_THEIR_WAY) {
            onTheirWay.addAndGet(-size);
            return giveUp(Loss.NO_ROOM);
        }
        return Futures.NOW
                .thenCompose(now -> close(Loss.NOT_RENDERED, response))
                .whenComplete((settled, failure) -> onTheirWay.addAndGet(-size));
    }

    /** No response will be recorded. The future tells when the client may see what there is instead. */
    public CompletableFuture<?> giveUp(Loss why) {
        return close(why, null);
    }

    synchronized void hold(int maxBytes) {
        limit = maxBytes;
        holding = loss == null;
    }

    /** Ends when the response is complete, or it is clear that none will be recorded. */
    Stage rendering() {
        return rendering;
    }

    @Nullable
    Response response() {
        return response;
    }

    Loss loss() {
        return Objects.requireNonNullElse(loss, Loss.NOT_RENDERED);
    }

    /** False if nothing would send it, because the request has ended or has passed no filter. */
    synchronized boolean answerWith(Response stored) {
        replay = loss == null ? stored : null;
        return loss == null;
    }

    void answerWithStoredValue() {
        rendersStoredValue = true;
    }

    private CompletableFuture<?> close(Loss why, @Nullable Response complete) {
        synchronized (this) {
            if (loss == null) {
                response = complete;
                loss = why;
            }
            holding = false;
        }
        return rendering.end(Stage.Outcome.DONE);
    }
}
