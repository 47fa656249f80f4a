package dev.forge.idempotent.aop;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.key.Arguments;
import dev.forge.idempotent.spi.ReturnType;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;

/**
 * A method of a bean's class, and the annotation that applies to it.
 *
 * @param implicit whether the annotation is the class's, or the pointcut's defaults
 * @param factory for a lambda, the {@code @Bean} method that has its annotation, its name and its type arguments
 */
public record Declaration(
        Method method,
        Class<?> beanClass,
        Idempotent annotation,
        boolean implicit,
        @Nullable Method factory) {

    Declaration(Method method, Class<?> beanClass, Idempotent annotation, boolean implicit) {
        this(method, beanClass, annotation, implicit, null);
    }

    ResolvableType beanType() {
        return factory == null ? ResolvableType.forClass(beanClass) : ResolvableType.forMethodReturnType(factory);
    }

    /** The type of the method's value, inside any future or publisher. */
    Type resultType(ReturnType returnType) {
        if (factory == null || method.getReturnType() == void.class) {
            return returnType.resultType(beanClass);
        }
        return beanType()
                .as(method.getDeclaringClass())
                .getGeneric(method.getParameterCount())
                .getType();
    }

    /** The method's name, for error messages. */
    String label() {
        return owner().getSimpleName() + "." + name();
    }

    /** The default name of its operation. */
    String signature() {
        return signature(Arrays.stream(method.getParameterTypes()));
    }

    /** What goes into the keys, which must not change when a deploy gives the method a parameter of the framework's. */
    String lastingSignature() {
        return signature(Arrays.stream(new AnnotatedMethod(method).getMethodParameters())
                .filter(parameter -> !Arguments.isFrameworks(parameter))
                .map(MethodParameter::getParameterType));
    }

    private String signature(Stream<Class<?>> types) {
        return types.map(Class::getTypeName)
                .collect(Collectors.joining(",", owner().getName() + "." + name() + "(", ")"));
    }

    IllegalStateException fault(String causeAndRemedy, @Nullable Throwable cause) {
        return new IllegalStateException("@Idempotent cannot work on " + signature() + ": " + causeAndRemedy, cause);
    }

    private String name() {
        return (factory == null ? method : factory).getName();
    }

    /** A generated class has another name in each JVM. */
    private Class<?> owner() {
        if (factory != null) {
            return factory.getDeclaringClass();
        }
        return Proxy.isProxyClass(beanClass) || beanClass.isHidden() ? method.getDeclaringClass() : beanClass;
    }
}
