package dev.forge.idempotent.web;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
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

    /** There are two where one guarded handler forwards to another. */
    private List<Pending> pending = List.of();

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
        return close(Loss.NOT_RENDERED, call -> call.record(response));
    }

    /** No response will be recorded. The future tells when the client may see what there is instead. */
    public CompletableFuture<?> giveUp(Loss why) {
        return close(why, call -> call.without(why));
    }

    synchronized void hold(int maxBytes) {
        limit = maxBytes;
        holding = loss == null;
    }

    CompletableFuture<?> await(Pending call) {
        Loss lost;
        synchronized (this) {
            if (holding) {
                pending = new ArrayList<>(pending);
                pending.add(call);
                return NOW;
            }
            lost = Objects.requireNonNullElse(loss, Loss.NOT_RENDERED);
        }
        return call.without(lost);
    }

    /** False if nothing would send it, because the request has ended or has passed no filter. */
    synchronized boolean answerWith(Response stored) {
        replay = loss == null ? stored : null;
        return loss == null;
    }

    void answerWithStoredValue() {
        rendersStoredValue = true;
    }

    private CompletableFuture<?> close(Loss why, Function<Pending, CompletableFuture<?>> settle) {
        List<Pending> due;
        synchronized (this) {
            due = pending;
            pending = List.of();
            holding = false;
            loss = loss == null ? why : loss;
        }
        CompletableFuture<?>[] settled = new CompletableFuture<?>[due.size()];
        Arrays.setAll(settled, index -> settle.apply(due.get(index)));
        return CompletableFuture.allOf(settled);
    }
}
