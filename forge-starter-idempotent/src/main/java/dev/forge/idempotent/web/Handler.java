package dev.forge.idempotent.web;

import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration.Guard;
import dev.forge.idempotent.spi.ReturnType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.method.HandlerMethod;

/** A guarded method that has a request mapping, read once. */
public final class Handler {

    private static final Set<String> SAFE_METHODS = Set.of("GET", "HEAD", "OPTIONS");

    private static final ClassValue<Boolean> IS_STREAM = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            ReactiveAdapter reactive =
                    ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
            return reactive == null ? WebType.STREAM.includes(type) : reactive.isMultiValue();
        }
    };

    private static final List<String> CHECKS_OF_RESULTS = List.of(
            "org.springframework.security.access.prepost.PostAuthorize",
            "org.springframework.security.access.prepost.PostFilter");

    private final GuardedMethod method;
    private final HandlerRegistry registry;
    private final IgnoredParameters ignored;
    private final List<MethodParameter> parameters;
    private final HandlerArguments arguments;
    private final Type valueType;
    private final int declaredStatus;
    private final boolean answersByValueAlone;
    private final boolean takesOutput;
    private final boolean recordsResponse;

    Handler(GuardedMethod method, Type valueType, HandlerRegistry registry) {
        this.registry = registry;
        this.method = method;
        this.valueType = valueType;
        parameters = List.of(new AnnotatedMethod(method.method()).getMethodParameters());
        parameters.forEach(parameter -> parameter.initParameterNameDiscovery(new DefaultParameterNameDiscoverer()));
        arguments =
                new HandlerArguments(method, parameters, registry.properties().keyHeaders(), registry::isBound);
        ignored = new IgnoredParameters(
                arguments.ignoredParameters(), registry.properties().ignoredParameters());
        declaredStatus = annotation(ResponseStatus.class.getName())
                .getValue("code", HttpStatus.class)
                .map(HttpStatus::value)
                .orElse(0);
        answersByValueAlone = parameters.stream().noneMatch(Handler::isSideChannel);
        takesOutput = parameters.stream().anyMatch(parameter -> WebType.OUTPUT.includes(parameter.getParameterType()));
        // A stored response would pass by the checks that Spring Security makes of the value.
        recordsResponse = method.style() != ReturnType.Style.FLUX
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

    HandlerArguments arguments() {
        return arguments;
    }

    /** The query and form parameters that do not count. */
    public IgnoredParameters ignoredParameters() {
        return ignored;
    }

    /** Whether a request passes unguarded, because it is one that a class's annotation or the pointcut does not mean. */
    public boolean letsPass(RequestView request) {
        return method.isImplicit() && (request.isSafe() || request.matchesAny(registry.excludedPaths()));
    }

    public Clock clock() {
        return registry.clock();
    }

    HandlerRegistry registry() {
        return registry;
    }

    /** Whether the bytes of its body count, so that a digest must be taken as they are read. */
    public boolean digestsBody() {
        return arguments.digestsBody() && method.isEnabled();
    }

    /** Whether an argument holds the whole body. */
    public boolean takesBody() {
        return arguments.takesBody();
    }

    /** Whether it is given the request itself, from which it can read anything. */
    public boolean takesRequest() {
        return arguments.takesRawRequest();
    }

    /** A service that is given nothing but the request would have one derived key for all bodies. */
    public static Guard refusingUnseenBody(GuardedMethod method, Guard next, Supplier<@Nullable RequestView> current) {
        boolean blind = !HandlerRegistry.isMapped(method)
                && !method.hasBusinessKey()
                && !method.countsArguments()
                && Arrays.stream(method.method().getParameterTypes()).anyMatch(WebType.REQUEST::includes);
        return !blind
                ? next
                : (invocation, entry) -> {
                    RequestView request = entry.request() instanceof RequestView own ? own : current.get();
                    if (request != null && !request.hasCountedForm() && request.bodyLength() != 0) {
                        return method.refuse(HandlerArguments.unseenBody(method.label()), invocation);
                    }
                    return next.invoke(invocation, entry);
                };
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

    /** The type of the value that is rendered in the end. */
    Type valueType() {
        return valueType;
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
        Object body = HandlerArguments.bodyOf(value);
        return body != null && IS_STREAM.get(body.getClass());
    }

    private static boolean isSideChannel(MethodParameter parameter) {
        Class<?> type = parameter.getParameterType();
        return HandlerParameter.isModel(parameter)
                || WebType.OUTPUT.includes(type)
                || WebType.SIDE_CHANNEL.includes(type);
    }

    private MergedAnnotation<?> annotation(String name) {
        MergedAnnotations.Search search = MergedAnnotations.search(MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
        MergedAnnotation<?> own = search.from(method.method()).get(name);
        return own.isPresent() ? own : search.from(method.beanClass()).get(name);
    }
}
