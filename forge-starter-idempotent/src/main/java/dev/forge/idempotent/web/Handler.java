package dev.forge.idempotent.web;

import dev.forge.idempotent.aop.GuardedMethod;
import dev.forge.idempotent.aop.ReturnStyle;
import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.call.Results;
import dev.forge.idempotent.codec.Supertypes;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.method.HandlerMethod;

/** A guarded method that has a request mapping, read once. */
public final class Handler {

    private static final Set<String> SAFE_METHODS = Set.of("GET", "HEAD", "OPTIONS");

    private static final String[] OUTPUTS = {"java.io.OutputStream", "java.io.Writer"};

    /** With one of these a handler can put more into its response than its value. */
    private static final String[] SIDE_CHANNELS = {
        "jakarta.servlet.ServletResponse",
        "java.io.OutputStream",
        "java.io.Writer",
        "org.springframework.http.server.reactive.ServerHttpResponse",
        "org.springframework.ui.Model",
        "org.springframework.ui.ModelMap",
        "org.springframework.web.context.request.NativeWebRequest",
        "org.springframework.web.server.ServerWebExchange"
    };

    private static final String[] STREAMS = {
        "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
        "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody"
    };

    private static final ClassValue<Boolean> IS_STREAM = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            ReactiveAdapter reactive =
                    ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
            return reactive == null ? Supertypes.isAny(type, STREAMS) : reactive.isMultiValue();
        }
    };

    private static final List<String> CHECKS_OF_RESULTS = List.of(
            "org.springframework.security.access.prepost.PostAuthorize",
            "org.springframework.security.access.prepost.PostFilter");

    private final GuardedMethod method;
    private final Results results;
    private final List<MethodParameter> parameters;
    private final HandlerArguments arguments;
    private final Operation ofValue;
    private final Operation ofBytes;
    private final int declaredStatus;
    private final boolean answersByValueAlone;
    private final boolean takesOutput;
    private final boolean recordsResponse;

    Handler(GuardedMethod method, Type valueType, Results results) {
        this.method = method;
        this.results = results;
        Operation whole = method.operation();
        parameters = List.of(new AnnotatedMethod(method.method()).getMethodParameters());
        arguments = new HandlerArguments(whole.rule().label(), method.method(), parameters);
        ofValue = returning(valueType, whole);
        ofBytes = returning(byte[].class, whole);
        declaredStatus = annotation(ResponseStatus.class.getName())
                .getValue("code", HttpStatus.class)
                .map(HttpStatus::value)
                .orElse(0);
        answersByValueAlone = parameters.stream().noneMatch(Handler::isSideChannel);
        takesOutput =
                parameters.stream().anyMatch(parameter -> Supertypes.isAny(parameter.getParameterType(), OUTPUTS));
        // A stored response would pass by the checks that Spring Security makes of the value.
        recordsResponse = method.style() != ReturnStyle.FLUX
                && CHECKS_OF_RESULTS.stream()
                        .noneMatch(check -> annotation(check).isPresent());
    }

    public static boolean isSafe(String httpMethod) {
        return SAFE_METHODS.contains(httpMethod);
    }

    public GuardedMethod method() {
        return method;
    }

    public MethodParameter parameter(int index) {
        return parameters.get(index);
    }

    public HandlerArguments arguments() {
        return arguments;
    }

    /** Whether it is given the response's stream or writer, which is taken before its guard runs. */
    public boolean takesOutput() {
        return takesOutput;
    }

    /** Whether this is the method that Spring chose for a request. */
    boolean is(HandlerMethod handler) {
        Class<?> type = handler.getBeanType();
        boolean sameBean = type == method.beanClass() || Proxy.isProxyClass(type);
        return sameBean
                && (handler.getMethod().equals(method.method())
                        || AopUtils.getMostSpecificMethod(handler.getMethod(), method.beanClass())
                                .equals(method.method()));
    }

    /** Whether a call comes from within the handler itself, and so is not the request's. */
    public boolean isReentered() {
        Execution outer = Execution.innermost();
        return outer != null
                && outer.call().operation().rule().equals(method.operation().rule());
    }

    Results results() {
        return results;
    }

    /** The operation as one that returns the rendered value itself. */
    Operation ofValue() {
        return ofValue;
    }

    /** The operation as one that returns its response's bytes, which the application's codec may encrypt. */
    Operation ofBytes() {
        return ofBytes;
    }

    int declaredStatus() {
        return declaredStatus;
    }

    boolean answersByValueAlone() {
        return answersByValueAlone;
    }

    boolean recordsResponse() {
        return recordsResponse;
    }

    static boolean isStream(@Nullable Object value) {
        Object body = value instanceof HttpEntity<?> entity ? entity.getBody() : value;
        return body != null && IS_STREAM.get(body.getClass());
    }

    private static Operation returning(Type type, Operation whole) {
        return new Operation(whole.name(), whole.rule(), whole.mode(), whole.terms(), type, null, List.of(), "", false);
    }

    private static boolean isSideChannel(MethodParameter parameter) {
        boolean model = parameter.getParameterType() == Map.class && !parameter.hasParameterAnnotations();
        return model || Supertypes.isAny(parameter.getParameterType(), SIDE_CHANNELS);
    }

    private MergedAnnotation<?> annotation(String name) {
        MergedAnnotations.Search search = MergedAnnotations.search(MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
        MergedAnnotation<?> own = search.from(method.method()).get(name);
        return own.isPresent() ? own : search.from(method.beanClass()).get(name);
    }
}
