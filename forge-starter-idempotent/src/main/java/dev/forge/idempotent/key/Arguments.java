package dev.forge.idempotent.key;

import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.support.Supertypes;
import java.io.OutputStream;
import java.io.Writer;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotations;

/** Picks the arguments of a method that count: all but the framework's own and the ignored ones. */
public final class Arguments {

    private static final String[] FRAMEWORK_TYPES = {
        "java.security.Principal",
        "jakarta.servlet.ServletRequest",
        "jakarta.servlet.ServletResponse",
        "jakarta.servlet.http.HttpSession",
        "jakarta.servlet.http.PushBuilder",
        "jakarta.jms.Session",
        "com.rabbitmq.client.Channel",
        "kotlin.coroutines.Continuation",
        "org.apache.kafka.clients.consumer.Consumer",
        "org.springframework.http.server.reactive.ServerHttpRequest",
        "org.springframework.http.server.reactive.ServerHttpResponse",
        "org.springframework.kafka.support.Acknowledgment",
        "org.springframework.security.core.context.SecurityContext",
        "org.springframework.security.web.csrf.CsrfToken",
        "org.springframework.ui.Model",
        "org.springframework.ui.ModelMap",
        "org.springframework.validation.Errors",
        "org.springframework.web.bind.support.SessionStatus",
        "org.springframework.web.context.request.WebRequest",
        "org.springframework.web.server.ServerWebExchange",
        "org.springframework.web.server.WebSession",
        "org.springframework.web.util.UriBuilder"
    };

    private static final List<String> FRAMEWORK_ANNOTATIONS = List.of(
            "org.springframework.security.core.annotation.AuthenticationPrincipal",
            "org.springframework.security.core.annotation.CurrentSecurityContext");

    /** The application's own {@code User implements Principal} is data: it may be who gets the money. */
    private static final List<String> FRAMEWORK_PACKAGES =
            List.of("java.", "jakarta.", "kotlin.", "com.rabbitmq.", "org.apache.", "org.springframework.");

    private static final ClassValue<Boolean> IS_FRAMEWORK = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return FRAMEWORK_PACKAGES.stream().anyMatch(type.getName()::startsWith)
                    && Supertypes.isAny(type, FRAMEWORK_TYPES);
        }
    };

    private final int[] counted;

    public Arguments(Method method) {
        MethodParameter[] parameters = new AnnotatedMethod(method).getMethodParameters();
        counted = IntStream.range(0, parameters.length)
                .filter(index -> counts(parameters[index]))
                .toArray();
    }

    /** Whether none counts. */
    public boolean isEmpty() {
        return counted.length == 0;
    }

    /** A single argument is not wrapped in a list, so it hashes like the same value given to the template. */
    public @Nullable Object select(@Nullable Object[] arguments) {
        @Nullable Object[] selected = new Object[counted.length];
        for (int i = 0; i < counted.length; i++) {
            Object argument = arguments[counted[i]];
            // A parameter declared as a plain Map can be given the model.
            selected[i] = argument != null && IS_FRAMEWORK.get(argument.getClass()) ? null : argument;
        }
        return selected.length == 1 ? selected[0] : Arrays.asList(selected);
    }

    private static boolean counts(MethodParameter parameter) {
        return !isFrameworks(parameter)
                && !MergedAnnotations.from(parameter.getParameterAnnotations()).isPresent(IdempotentIgnore.class);
    }

    public static boolean isFrameworks(MethodParameter parameter) {
        Class<?> type = parameter.getParameterType();
        return type == OutputStream.class
                || type == Writer.class
                || IS_FRAMEWORK.get(type)
                || FRAMEWORK_ANNOTATIONS.stream()
                        .anyMatch(MergedAnnotations.from(parameter.getParameterAnnotations())::isPresent);
    }
}
