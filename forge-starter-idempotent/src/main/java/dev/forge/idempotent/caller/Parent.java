package dev.forge.idempotent.caller;

import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.spi.Invocation;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a message, as the guarded calls in its listener know it. If a listener charges and then throws, the next
 * attempt is given the charge's result, whether or not the listener is guarded itself.
 */
public final class Parent extends IdempotentContext {

    private final Object identity;
    private final @Nullable List<?> items;
    private @Nullable Object steps;
    private volatile Runnable undo = () -> {};

    /**
     * @param identity a value to hash that is the same in each attempt
     * @param items what tells a batch's items apart. They are no part of its identity, since a batch that is delivered
     *     again can start at another item
     */
    public Parent(Object identity, @Nullable List<?> items) {
        this.identity = identity;
        this.items = items;
    }

    /** The message that this thread works for. It is the parent of the thread's calls while no guarded call is running. */
    public static @Nullable Parent ofThread() {
        return (Parent) MESSAGE.get();
    }

    public static void setOfThread(@Nullable Parent parent) {
        MESSAGE.set(parent);
    }

    public static @Nullable Object with(@Nullable Parent parent, Invocation body) throws Throwable {
        Parent outer = ofThread();
        setOfThread(parent);
        try {
            return body.run();
        } finally {
            setOfThread(outer);
        }
    }

    public Object identity() {
        return identity;
    }

    public @Nullable List<?> items() {
        return items;
    }

    /** What keeps track of this attempt's steps. Most messages have none, so the first step makes it. */
    public synchronized <T> T steps(Class<T> type, Supplier<T> maker, Consumer<T> undoer) {
        if (steps == null) {
            T made = maker.get();
            steps = made;
            undo = () -> undoer.accept(made);
        }
        return type.cast(steps);
    }

    @Override
    public String keyFor(String step) {
        throw new IllegalStateException("childKey(\"" + step + "\") needs @Idempotent on the listener.");
    }

    @Override
    public void undoSteps() {
        undo.run();
    }
}
