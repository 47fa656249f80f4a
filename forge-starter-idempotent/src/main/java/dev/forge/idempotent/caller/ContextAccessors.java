package dev.forge.idempotent.caller;

import dev.forge.idempotent.spi.Completion;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import org.jspecify.annotations.Nullable;

/** Shows the caller and the parent call to Micrometer's context propagation, under the keys of the Reactor context. */
public final class ContextAccessors {

    private ContextAccessors() {}

    public static void register() {
        ContextRegistry.getInstance()
                .registerThreadLocalAccessor(new CallerAccessor())
                .registerThreadLocalAccessor(new CallAccessor())
                .<Parent>registerThreadLocalAccessor(
                        Parent.class.getName(), Parent::ofThread, Parent::setOfThread, () -> Parent.setOfThread(null));
    }

    /** A thread's caller, and in {@code held} the part of it that came from another thread, which is all that is restored. */
    private record Taken(CarriedCaller caller, @Nullable CarriedCaller held) {}

    private static final class CallerAccessor implements ThreadLocalAccessor<Object> {

        @Override
        public Object key() {
            return CarriedCaller.class;
        }

        @Override
        public @Nullable Object getValue() {
            CarriedCaller caller = ThreadContext.caller();
            return caller == null ? null : new Taken(caller, CarriedCaller.current());
        }

        @Override
        public void setValue(Object value) {
            CarriedCaller.swap(value instanceof Taken taken ? taken.caller() : (CarriedCaller) value);
        }

        @Override
        public void setValue() {
            CarriedCaller.swap(null);
        }

        /** Restoring the whole caller would leave a copy of this request on the server's thread, for the next client. */
        @Override
        public void restore(Object previous) {
            CarriedCaller.swap(((Taken) previous).held());
        }
    }

    private static final class CallAccessor implements ThreadLocalAccessor<Completion> {

        @Override
        public Object key() {
            return Completion.class;
        }

        @Override
        public @Nullable Completion getValue() {
            return Completion.innermost();
        }

        @Override
        public void setValue(Completion parent) {
            Completion.setInnermost(parent);
        }

        @Override
        public void setValue() {
            Completion.setInnermost(null);
        }
    }
}
