package dev.forge.idempotent.web;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What one request's handler and its response know of each other. A handler that has succeeded leaves its call here, to
 * be settled with the response once that is rendered. The two can end in either order, on any thread.
 */
public final class Recording {

    private static final CompletableFuture<?> NOW = CompletableFuture.completedFuture(true);

    /** Why no response is recorded. */
    public enum Loss {
        /** It does not show the handler's value, which is stored in its place. */
        NOT_RENDERED,
        /** It is over the limit. */
        TOO_LARGE,
        /** It is a stream. */
        STREAMED
    }

    /** A call that waits for its response. */
    interface Pending {

        CompletableFuture<?> record(Response response);

        CompletableFuture<?> without(Loss loss);
    }

    private volatile boolean holding;
    private volatile boolean rendersStoredValue;
    private volatile @Nullable Response replay;
    private volatile int limit;
    private @Nullable Loss loss;
    private @Nullable Pending pending;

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
        Pending call = close(Loss.NOT_RENDERED);
        return call == null ? NOW : call.record(response);
    }

    /** No response will be recorded. The future tells when the client may see what there is instead. */
    public CompletableFuture<?> giveUp(Loss why) {
        Pending call = close(why);
        return call == null ? NOW : call.without(why);
    }

    synchronized void hold(int maxBytes) {
        limit = maxBytes;
        holding = loss == null;
    }

    CompletableFuture<?> await(Pending call) {
        Loss lost;
        synchronized (this) {
            if (holding) {
                pending = call;
                return NOW;
            }
            lost = Objects.requireNonNullElse(loss, Loss.NOT_RENDERED);
        }
        return call.without(lost);
    }

    void answerWith(Response stored) {
        replay = stored;
    }

    void answerWithStoredValue() {
        rendersStoredValue = true;
    }

    private synchronized @Nullable Pending close(Loss why) {
        Pending call = pending;
        pending = null;
        holding = false;
        loss = loss == null ? why : loss;
        return call;
    }
}
