package dev.forge.idempotent.support;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Extends a thread-local value to the Reactor operators that are assembled while it is set, on whichever threads they
 * run. Reactor's automatic context propagation would do that for every operator and thread-local of the application,
 * which is the application's to decide.
 *
 * @param <T> the value, which is compared by identity
 */
public final class OperatorLocal<T> {

    private static final boolean REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Mono", OperatorLocal.class.getClassLoader());

    /** An operator's value, and the thread's own when the operator was entered. */
    record Entered<T>(@Nullable T value, @Nullable T own) {}

    @SuppressWarnings("ThreadLocalUsage") // Each instance is a constant.
    private final ThreadLocal<@Nullable Entered<T>> entered = new ThreadLocal<>();

    private final String name;
    private final Supplier<@Nullable T> ofThread;
    private volatile boolean on;

    public OperatorLocal(String name, Supplier<@Nullable T> ofThread) {
        this.name = name;
        this.ofThread = ofThread;
    }

    /** Installs the hook, which sees each operator of the JVM and changes those alone that have a value. */
    public void switchOn() {
        if (REACTOR && !on) {
            Relay.install(name, this);
            on = true;
        }
    }

    boolean isOn() {
        return on;
    }

    /** The value of the operator that is running, unless the thread has been given another inside it. */
    @SuppressWarnings("ReferenceEquality")
    public @Nullable T current() {
        T own = ofThread.get();
        Entered<T> operator = entered.get();
        return operator != null && operator.value() != null && operator.own() == own ? operator.value() : own;
    }

    /** Returns what to give to {@link #leave}. */
    @Nullable
    Entered<T> enter(@Nullable T value) {
        Entered<T> outer = entered.get();
        entered.set(new Entered<>(value, ofThread.get()));
        return outer;
    }

    void leave(@Nullable Entered<T> outer) {
        entered.set(outer);
    }
}
