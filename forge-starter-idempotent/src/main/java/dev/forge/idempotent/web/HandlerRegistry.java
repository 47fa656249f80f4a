package dev.forge.idempotent.web;

import static org.springframework.core.annotation.AnnotatedElementUtils.hasAnnotation;

import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.support.TimeSource;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.security.Principal;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodClassKey;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.SessionAttributes;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.service.annotation.HttpExchange;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** The application's guarded handlers. */
public final class HandlerRegistry {

    private static final List<Class<? extends Annotation>> HELPERS =
            List.of(ExceptionHandler.class, InitBinder.class, ModelAttribute.class);

    /** With one of these in a response, the server logs a client in or renews its login. */
    private static final List<String> CREDENTIAL_HEADERS = List.of(
            "Set-Cookie",
            "Authorization",
            "Proxy-Authorization",
            "Authentication-Info",
            "Access-Token",
            "X-Access-Token",
            "Refresh-Token",
            "X-Refresh-Token",
            "X-Auth-Token",
            "X-Token",
            "token",
            "satoken",
            "X-API-Key",
            "X-CSRF-Token",
            "X-XSRF-Token");

    private final Map<MethodClassKey, Handler> all = new ConcurrentHashMap<>();
    private final Map<MethodClassKey, Optional<Handler>> byMethod = new ConcurrentHashMap<>();

    private final ApplicationContext context;
    private final IdempotentHttpProperties properties;
    private final IgnoredParameters ignored;
    private final List<PathPattern> excludedPaths;
    private final Supplier<TimeSource> time;
    private final Set<String> credentialHeaders = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private volatile Supplier<Routes> routes = SingletonSupplier.of(this::readRoutes);

    HandlerRegistry(ApplicationContext context, IdempotentHttpProperties properties) {
        this.context = context;
        this.properties = properties;
        ignored = new IgnoredParameters(Set.of(), properties.ignoredParameters());
        excludedPaths = properties.excludedPaths().stream()
                .map(PathPatternParser.defaultInstance::initFullPathPattern)
                .map(PathPatternParser.defaultInstance::parse)
                .toList();
        time = SingletonSupplier.of(
                () -> context.getBeanProvider(TimeSource.class).getIfAvailable(() -> TimeSource.SYSTEM));
        credentialHeaders.addAll(CREDENTIAL_HEADERS);
        Binder.get(context.getEnvironment())
                .bind("idempotent.caller.credential-headers", Bindable.listOf(String.class))
                .ifBound(credentialHeaders::addAll);
    }

    /** Whether requests are mapped to the method. */
    public static boolean isMapped(GuardedMethod method) {
        return isMapped(method.method(), method.beanClass());
    }

    public static boolean isMapped(Method method, Class<?> beanClass) {
        return hasAnnotation(method, RequestMapping.class)
                || (hasAnnotation(method, HttpExchange.class) && hasAnnotation(beanClass, Controller.class));
    }

    /** Whether it is a handler that only reads, or a helper of handlers. */
    public static boolean isLeftAlone(Method method) {
        RequestMapping mapping = AnnotatedElementUtils.findMergedAnnotation(method, RequestMapping.class);
        if (mapping == null) {
            return !hasAnnotation(method, HttpExchange.class)
                    && HELPERS.stream().anyMatch(helper -> hasAnnotation(method, helper));
        }
        return mapping.method().length > 0
                && Arrays.stream(mapping.method()).allMatch(each -> Handler.isSafe(each.name()));
    }

    /** {@code valueType} is that of the value which is rendered in the end. */
    public Handler add(GuardedMethod method, Type valueType) {
        Handler made = new Handler(method, valueType, this);
        // A guard can be built twice, and both must know the request's handler for their own.
        Handler handler = all.computeIfAbsent(new MethodClassKey(method.method(), method.beanClass()), key -> made);
        byMethod.clear();
        routes = SingletonSupplier.of(this::readRoutes);
        method.addRoutes(() -> routes().of(handler));
        return handler;
    }

    /** The guarded handler that Spring has chosen for a request, if it has. */
    public @Nullable Handler find(@Nullable Object chosen) {
        if (!(chosen instanceof HandlerMethod method)) {
            return null;
        }
        return byMethod.computeIfAbsent(
                        new MethodClassKey(method.getMethod(), method.getBeanType()),
                        key -> all.values().stream()
                                .filter(handler -> handler.is(method))
                                .findFirst())
                .orElse(null);
    }

    /** Reads the application's setup now, which the first request would do otherwise. */
    public void prepare() {
        routes();
        clock();
        all.values().forEach(handler -> handler.arguments().counted());
    }

    /** The parameters that do not count in a request whose handler is not guarded. */
    public IgnoredParameters ignoredParameters() {
        return ignored;
    }

    IdempotentHttpProperties properties() {
        return properties;
    }

    List<PathPattern> excludedPaths() {
        return excludedPaths;
    }

    Clock clock() {
        return time.get().clock();
    }

    Routes routes() {
        return routes.get();
    }

    boolean isCredential(String responseHeader) {
        return credentialHeaders.contains(responseHeader);
    }

    /**
     * Whether Spring makes the argument of nothing but the request. The last page of a wizard, whose order comes from the
     * session, sends the same bytes for every order.
     */
    boolean isBound(MethodParameter parameter) {
        Class<?> controller = parameter.getContainingClass();
        ResolvableType declared = ResolvableType.forMethodParameter(parameter);
        Class<?> type = (WebType.WRAPPER.includes(declared.toClass()) ? declared.getGeneric() : declared).toClass();
        Stream<Class<?>> advice = ControllerAdviceBean.findAnnotatedBeans(context).stream()
                .filter(bean -> bean.isApplicableToBeanType(controller))
                .flatMap(bean -> Stream.ofNullable(bean.getBeanType()));
        return !Principal.class.isAssignableFrom(type)
                && !hasAnnotation(controller, SessionAttributes.class)
                && Stream.concat(Stream.of(controller), advice)
                        .flatMap(owner -> Arrays.stream(ReflectionUtils.getAllDeclaredMethods(owner)))
                        .noneMatch(method -> maySupply(method, type))
                && context.getBeanProvider(WebFramework.class).stream()
                        .noneMatch(framework -> framework.hasResolverFor(parameter));
    }

    private static boolean maySupply(Method method, Class<?> type) {
        Class<?> returned = method.getReturnType();
        boolean fits = returned == void.class
                || WebType.WRAPPER.includes(returned)
                || returned.isAssignableFrom(type)
                || type.isAssignableFrom(returned);
        return fits && hasAnnotation(method, ModelAttribute.class) && !hasAnnotation(method, RequestMapping.class);
    }

    private Routes readRoutes() {
        return new Routes(
                context.getBeanProvider(WebFramework.class).stream()
                        .flatMap(framework -> framework.mappings().stream())
                        .toList(),
                this::find);
    }
}
