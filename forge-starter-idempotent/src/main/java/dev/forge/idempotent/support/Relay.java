package dev.forge.idempotent.support;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Fuseable;
import reactor.core.Scannable;
import reactor.core.publisher.ConnectableFlux;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.GroupedFlux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.util.context.Context;

/**
 * Passes signals between two operators, with the value of an {@link OperatorLocal} set.
 *
 * <p>A relay takes its value from the next one downstream, and the last is given it by {@link #within} or by the thread
 * that blocks for the result. The subscriber's context could not tell the value: above {@code cache()} that context is
 * the first subscriber's, and a signal would take its value into the code of all the others.
 *
 * <p>The signals share no helper with a lambda, because its frames would add up in a long chain and overflow the stack.
 */
public final class Relay<E, T> implements CoreSubscriber<E>, Subscription, Scannable {

    /** Reactor merges a long chain of these into one operator, which keeps the stack shallow. They start no thread. */
    private static final Predicate<String> MERGED = Pattern.compile(
                    "(Mono|Flux)(IgnoreThen|ConcatArray|Merge|Zip|When|FirstWithSignal)")
            .asMatchPredicate();

    private static final ClassValue<Boolean> NEEDS_RELAY = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return !MERGED.test(type.getSimpleName())
                    && Stream.of(
                                    Fuseable.ScalarCallable.class,
                                    ConnectableFlux.class,
                                    GroupedFlux.class,
                                    Disposable.class)
                            .noneMatch(special -> special.isAssignableFrom(type));
        }
    };

    private final OperatorLocal<T> local;
    private final CoreSubscriber<? super E> actual;
    private final @Nullable T value;

    /** Null for the last relay, whose subscriber is another's code. */
    private final @Nullable T valueDownstream;

    @SuppressWarnings("NullAway.Init") // Set by the first signal.
    private Subscription upstream;

    private Relay(OperatorLocal<T> local, CoreSubscriber<? super E> actual, @Nullable T given) {
        this.local = local;
        this.actual = actual;
        this.valueDownstream = given == null ? valueFor(actual, local) : null;
        this.value = given == null ? valueDownstream : given;
    }

    static void install(String name, OperatorLocal<?> local) {
        Hooks.onEachOperator(
                name,
                operator -> local.current() != null && NEEDS_RELAY.get(operator.getClass())
                        ? relayed(operator, local)
                        : operator);
    }

    private static <T> Publisher<Object> relayed(Publisher<Object> operator, OperatorLocal<T> local) {
        if (operator instanceof Mono<Object> mono) {
            return new RelayedMono<>(mono, local, null);
        }
        return operator instanceof Flux<Object> flux ? new RelayedFlux<>(flux, local, null) : operator;
    }

    /** The publisher, whose operators have this value. */
    public static <E, T> Mono<E> within(OperatorLocal<T> local, @Nullable T value, Mono<E> source) {
        return local.isOn() ? new RelayedMono<>(source, local, value) : source;
    }

    public static <E, T> Flux<E> within(OperatorLocal<T> local, @Nullable T value, Flux<E> source) {
        return local.isOn() ? new RelayedFlux<>(source, local, value) : source;
    }

    @SuppressWarnings({"unchecked", "ReferenceEquality"}) // A relay of one local has that local's type of value.
    private static <T> @Nullable T valueFor(CoreSubscriber<?> subscriber, OperatorLocal<T> local) {
        Object next = subscriber;
        while (next != null) {
            if (next instanceof Relay<?, ?> relay && relay.local == local) {
                return (T) relay.value;
            }
            // The subscriber of block() is a latch.
            if (next instanceof CountDownLatch) {
                return local.current();
            }
            next = next instanceof Scannable operator ? operator.scanUnsafe(Attr.ACTUAL) : null;
        }
        return null;
    }

    @Override
    public Context currentContext() {
        return actual.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        upstream = subscription;
        var outer = local.enter(valueDownstream);
        try {
            actual.onSubscribe(this);
        } finally {
            local.leave(outer);
        }
    }

    @Override
    public void onNext(E item) {
        var outer = local.enter(valueDownstream);
        try {
            actual.onNext(item);
        } finally {
            local.leave(outer);
        }
    }

    @Override
    public void onError(Throwable failure) {
        var outer = local.enter(valueDownstream);
        try {
            actual.onError(failure);
        } finally {
            local.leave(outer);
        }
    }

    @Override
    public void onComplete() {
        var outer = local.enter(valueDownstream);
        try {
            actual.onComplete();
        } finally {
            local.leave(outer);
        }
    }

    @Override
    public void request(long count) {
        var outer = local.enter(value);
        try {
            upstream.request(count);
        } finally {
            local.leave(outer);
        }
    }

    @Override
    public void cancel() {
        var outer = local.enter(value);
        try {
            upstream.cancel();
        } finally {
            local.leave(outer);
        }
    }

    @Override
    @SuppressWarnings("rawtypes") // As Reactor declares it.
    public @Nullable Object scanUnsafe(Attr key) {
        if (key == Attr.ACTUAL) {
            return actual;
        }
        return key == Attr.PARENT ? upstream : null;
    }

    private static final class RelayedMono<E, T> extends MonoOperator<E, E> {

        private final OperatorLocal<T> local;
        private final @Nullable T given;

        RelayedMono(Mono<E> source, OperatorLocal<T> local, @Nullable T given) {
            super(source);
            this.local = local;
            this.given = given;
        }

        @Override
        public void subscribe(CoreSubscriber<? super E> actual) {
            Relay<E, T> relay = new Relay<>(local, actual, given);
            var outer = local.enter(relay.value);
            try {
                source.subscribe(relay);
            } finally {
                local.leave(outer);
            }
        }

        /** Reactor calls a callable on the spot, which it allows on an event loop too. */
        @Override
        public @Nullable E block() {
            return source instanceof Callable ? source.block() : super.block();
        }

        @Override
        public @Nullable E block(Duration timeout) {
            return source instanceof Callable ? source.block(timeout) : super.block(timeout);
        }
    }

    private static final class RelayedFlux<E, T> extends FluxOperator<E, E> {

        private final OperatorLocal<T> local;
        private final @Nullable T given;

        RelayedFlux(Flux<E> source, OperatorLocal<T> local, @Nullable T given) {
            super(source);
            this.local = local;
            this.given = given;
        }

        @Override
        public void subscribe(CoreSubscriber<? super E> actual) {
            Relay<E, T> relay = new Relay<>(local, actual, given);
            var outer = local.enter(relay.value);
            try {
                source.subscribe(relay);
            } finally {
                local.leave(outer);
            }
        }
    }
}
