package dev.forge.idempotent.aop;

import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;

/** When a method's work ends. */
public enum ReturnStyle {
    /** When it returns. */
    VALUE,
    /** When its stage does. */
    FUTURE,
    /** When its {@code Mono} does, which is also what a Kotlin {@code suspend} method gives its advice. */
    MONO,
    /** When its stream does. */
    FLUX;

    static ReturnStyle of(Method method) {
        Class<?> type = method.getReturnType();
        if (KotlinDetector.isSuspendingFunction(method) || type.getName().equals("reactor.core.publisher.Mono")) {
            return MONO;
        }
        if (type == CompletableFuture.class || type == CompletionStage.class || type == Future.class) {
            return FUTURE;
        }
        boolean stream = type.getName().equals("reactor.core.publisher.Flux")
                || type.getName().equals("org.reactivestreams.Publisher");
        return stream ? FLUX : VALUE;
    }

    /** The type of the value that the method yields in the end, with the bean's type arguments filled in. */
    Type resultType(Method method, Class<?> beanClass) {
        Type type = KotlinDetector.isSuspendingFunction(method)
                ? method.getGenericParameterTypes()[method.getParameterCount() - 1]
                : method.getGenericReturnType();
        if (this != VALUE) {
            type = type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[0] : Object.class;
        }
        if (type instanceof WildcardType wildcard) {
            type = (wildcard.getLowerBounds().length > 0 ? wildcard.getLowerBounds() : wildcard.getUpperBounds())[0];
        }
        return type.getTypeName().equals("kotlin.Unit") ? Void.class : GenericTypeResolver.resolveType(type, beanClass);
    }
}
