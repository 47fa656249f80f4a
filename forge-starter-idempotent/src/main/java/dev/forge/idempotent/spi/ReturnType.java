package dev.forge.idempotent.spi;

import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.support.Supertypes;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.beans.BeanUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** A method's declared return type, and the way between it and the future or the publisher that a call works with. */
public final class ReturnType {

    /** When a method's work ends. */
    public enum Style {
        /** When it returns. */
        VALUE,
        /** When its stage does. */
        FUTURE,
        /** When its publisher of at most one value does, which is also what a Kotlin {@code suspend} method gives its advice. */
        MONO,
        /** When its stream does. */
        FLUX
    }

    /** These and their subtypes promise work that goes on. */
    private static final String[] ASYNCHRONOUS = {
        "java.util.concurrent.Future",
        "java.util.concurrent.CompletionStage",
        "java.util.concurrent.Flow$Publisher",
        "org.reactivestreams.Publisher",
        "io.reactivex.rxjava3.parallel.ParallelFlowable",
        "io.reactivex.CompletableSource",
        "io.reactivex.MaybeSource",
        "io.reactivex.ObservableSource",
        "io.reactivex.SingleSource",
        "io.reactivex.rxjava3.core.CompletableSource",
        "io.reactivex.rxjava3.core.MaybeSource",
        "io.reactivex.rxjava3.core.ObservableSource",
        "io.reactivex.rxjava3.core.SingleSource",
        "rx.Completable",
        "rx.Observable",
        "rx.Single",
        "io.vavr.concurrent.Future",
        "io.vertx.core.Future",
        "kotlinx.coroutines.Job",
        "kotlinx.coroutines.channels.ReceiveChannel",
        "kotlinx.coroutines.flow.Flow",
        "scala.concurrent.Future"
    };

    /** Spring MVC runs or awaits these for a handler. Nothing tells when they end anywhere else. */
    private static final String[] OF_MVC = {
        "java.util.concurrent.Callable",
        "org.springframework.web.context.request.async.DeferredResult",
        "org.springframework.web.context.request.async.WebAsyncTask",
        "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
        "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody"
    };

    private final Method method;
    private final boolean suspending;
    private final Type declared;
    private final Class<?> type;
    private final Style style;

    /** Null where advice is given a future or a publisher of Reactor's as it is. */
    private final @Nullable ReactiveAdapter adapter;

    public ReturnType(Method method) {
        this.method = method;
        suspending = KotlinDetector.isSuspendingFunction(method);
        declared = suspending
                ? firstArgument(method.getGenericParameterTypes()[method.getParameterCount() - 1])
                : method.getGenericReturnType();
        type = suspending ? ResolvableType.forType(declared).toClass() : method.getReturnType();
        ReactiveAdapter known = ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
        boolean future = type != Object.class
                && (type.isAssignableFrom(CompletableFuture.class) || CompletableFuture.class.isAssignableFrom(type));
        if (suspending) {
            boolean stream =
                    isReactors("Flux") || is("org.reactivestreams.Publisher") || is("kotlinx.coroutines.flow.Flow");
            refuseIf(
                    !stream && (known != null || Supertypes.isAny(type, ASYNCHRONOUS)),
                    "it suspends and then returns a " + type.getSimpleName()
                            + ", whose end cannot be seen. Await that within the method, or remove suspend.");
            style = stream ? Style.FLUX : Style.MONO;
        } else if (future) {
            refuseUnfollowedIf(isSubclassOfFuture() && !canBeMadeAnew());
            style = Style.FUTURE;
        } else if (known != null) {
            refuseUnfollowedIf(known.getReactiveType() != type);
            refuseIf(
                    !ClassUtils.isPresent("reactor.core.publisher.Mono", ReturnType.class.getClassLoader()),
                    "its " + type.getSimpleName() + " is followed with Reactor. Add reactor-core.");
            style = known.isMultiValue() ? Style.FLUX : Style.MONO;
        } else {
            refuseUnfollowedIf(Supertypes.isAny(type, ASYNCHRONOUS) || (Supertypes.isAny(type, OF_MVC) && !isMapped()));
            style = Style.VALUE;
        }
        adapter = suspending || future || isReactors("Mono") || isReactors("Flux") ? null : known;
    }

    public Style style() {
        return style;
    }

    /** Whether it is another library's, which a subscriber's Reactor context need not pass through. */
    public boolean isAdapted() {
        return adapter != null && !is("org.reactivestreams.Publisher");
    }

    /** Refuses the types that only a handler of Spring MVC can return. */
    public void checkOutsideMvc() {
        refuseUnfollowedIf(style == Style.VALUE && Supertypes.isAny(type, OF_MVC));
    }

    /** What the method returned, as a publisher if it is of a reactive type. */
    public @Nullable Object toPublisher(@Nullable Object returned) {
        return adapter == null || returned == null ? returned : adapter.toPublisher(returned);
    }

    /** A publisher as the declared type. */
    public @Nullable Object fromPublisher(@Nullable Object publisher) {
        return adapter == null || publisher == null ? publisher : adapter.fromPublisher((Publisher<?>) publisher);
    }

    /** A call's future as the declared type. */
    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"}) // Each of the two ends the other.
    public Object fromFuture(CompletableFuture<@Nullable Object> answer) {
        if (!isSubclassOfFuture()) {
            return answer;
        }
        CompletableFuture<@Nullable Object> own =
                (CompletableFuture<@Nullable Object>) BeanUtils.instantiateClass(type);
        Futures.relay(answer, own);
        own.whenComplete((value, failure) -> answer.cancel(false));
        return own;
    }

    public Type resultType(Class<?> beanClass) {
        Type result = declared;
        if (adapter != null && adapter.isNoValue()) {
            result = Void.class;
        } else if (style == Style.FUTURE && isSubclassOfFuture()) {
            ResolvableType value =
                    ResolvableType.forType(declared).as(CompletableFuture.class).getGeneric(0);
            Type written = value.getType();
            int passedOn = Arrays.<Type>asList(type.getTypeParameters()).indexOf(written);
            result = passedOn >= 0 && declared instanceof ParameterizedType generic
                    ? generic.getActualTypeArguments()[passedOn]
                    : written instanceof ParameterizedType ? written : value.toClass();
        } else if (suspending ? style == Style.FLUX : style != Style.VALUE) {
            result = firstArgument(declared);
        }
        return result.getTypeName().equals("kotlin.Unit")
                ? Void.class
                : GenericTypeResolver.resolveType(result, beanClass);
    }

    private static Type firstArgument(Type type) {
        Type argument = type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[0] : Object.class;
        return argument instanceof WildcardType wildcard
                ? (wildcard.getLowerBounds().length > 0 ? wildcard.getLowerBounds() : wildcard.getUpperBounds())[0]
                : argument;
    }

    private boolean isSubclassOfFuture() {
        return !type.isAssignableFrom(CompletableFuture.class);
    }

    /** The caller gets another instance than the method's, so fields of the subclass would be empty in it. */
    private boolean canBeMadeAnew() {
        return ClassUtils.hasConstructor(type)
                && !Modifier.isAbstract(type.getModifiers())
                && Stream.<Class<?>>iterate(type, each -> each != CompletableFuture.class, Class::getSuperclass)
                        .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
                        .allMatch(field -> Modifier.isStatic(field.getModifiers()));
    }

    /** Whether the method is mapped to HTTP requests. */
    public boolean isMapped() {
        MergedAnnotations annotations = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
        return annotations.isPresent("org.springframework.web.bind.annotation.RequestMapping")
                || annotations.isPresent("org.springframework.web.service.annotation.HttpExchange");
    }

    private boolean isReactors(String name) {
        return is("reactor.core.publisher." + name);
    }

    private boolean is(String name) {
        return type.getName().equals(name);
    }

    private void refuseUnfollowedIf(boolean fault) {
        refuseIf(
                fault,
                "its work goes on in a " + type.getSimpleName() + ", which cannot be followed here, so a failure would"
                        + " count as done. Return a CompletableFuture, a Mono or another type that Spring's"
                        + " ReactiveAdapterRegistry has an adapter for.");
    }

    private static void refuseIf(boolean fault, String causeAndRemedy) {
        Assert.isTrue(!fault, causeAndRemedy);
    }
}
