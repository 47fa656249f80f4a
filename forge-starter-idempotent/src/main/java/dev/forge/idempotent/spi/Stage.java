package dev.forge.idempotent.spi;

import dev.forge.idempotent.support.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Something that goes on after a method has returned, and decides whether its call is done: a transaction, the rendering
 * of a response, or the acknowledgement of a message.
 */
public class Stage {

    /** The three ways in which a call or a stage ends. */
    public enum Outcome {
        DONE,
        FAILED,
        UNKNOWN
    }

    private volatile @Nullable Outcome ended;
    private List<Function<Outcome, CompletableFuture<?>>> waiting = List.of();

    /** Null while it is open. */
    public final @Nullable Outcome ended() {
        return ended;
    }

    /** Ends the calls that were deferred to this stage. The future tells when their keys are settled. */
    public CompletableFuture<?> end(Outcome outcome) {
        List<Function<Outcome, CompletableFuture<?>>> due;
        synchronized (this) {
            if (ended != null) {
                return Futures.NOW;
            }
            ended = outcome;
            due = waiting;
            waiting = List.of();
        }
        return Futures.all(due.stream().map(step -> step.apply(outcome)));
    }

    /** Takes a step at the end. If that has come already the step's future is returned, and otherwise {@link #end} has it. */
    public final CompletableFuture<?> then(Function<Outcome, CompletableFuture<?>> step) {
        if (ended == null) {
            synchronized (this) {
                if (ended == null) {
                    waiting = waiting.isEmpty() ? new ArrayList<>(1) : waiting;
                    waiting.add(step);
                    return Futures.NOW;
                }
            }
        }
        return step.apply(Objects.requireNonNull(ended));
    }
}
