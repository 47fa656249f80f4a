package dev.forge.idempotent.web.servlet;

import static org.springframework.core.annotation.AnnotatedElementUtils.hasAnnotation;

import dev.forge.idempotent.web.MappedHandler;
import dev.forge.idempotent.web.WebFramework;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;
import org.springframework.web.servlet.mvc.method.annotation.ServletModelAttributeMethodProcessor;

/** How the application has set Spring MVC up. */
final class MvcFramework implements WebFramework {

    private final ApplicationContext context;
    private final SingletonSupplier<List<RequestMappingHandlerAdapter>> adapters;
    private final SingletonSupplier<List<ControllerAdviceBean>> responseAdvice;

    MvcFramework(ApplicationContext context) {
        this.context = context;
        adapters = SingletonSupplier.of(() -> context.getBeanProvider(RequestMappingHandlerAdapter.class).stream()
                .toList());
        responseAdvice = SingletonSupplier.of(() -> ControllerAdviceBean.findAnnotatedBeans(context).stream()
                .filter(bean -> isApplicationsResponseAdvice(bean.getBeanType()))
                .toList());
    }

    @Override
    public List<MappedHandler> mappings() {
        List<MappedHandler> all = new ArrayList<>();
        for (var mapping : context.getBeanProvider(RequestMappingInfoHandlerMapping.class)) {
            mapping.getHandlerMethods()
                    .forEach((info, handler) -> all.add(new MappedHandler(
                            handler, info.getMethodsCondition().getMethods(), info.getPatternValues())));
        }
        return all;
    }

    @Override
    public boolean hasResolverFor(MethodParameter parameter) {
        return adapters.obtain().stream()
                .flatMap(adapter -> Objects.requireNonNull(adapter.getArgumentResolvers()).stream()
                        .filter(resolver -> resolver.supportsParameter(parameter))
                        .limit(1))
                .anyMatch(resolver -> resolver.getClass() != ServletModelAttributeMethodProcessor.class);
    }

    /** Whether a {@link ResponseBodyAdvice} of the application's wants the handler's value, under any converter. */
    boolean advises(HandlerMethod handler, @Nullable Object value) {
        for (ControllerAdviceBean bean : responseAdvice.obtain()) {
            if (bean.isApplicableToBeanType(handler.getBeanType())
                    && isBody(handler, value)
                    && supports(bean, handler.getReturnValueType(value))) {
                return true;
            }
        }
        return false;
    }

    @SuppressWarnings("unchecked")
    private boolean supports(ControllerAdviceBean bean, MethodParameter returned) {
        try {
            ResponseBodyAdvice<?> advice = (ResponseBodyAdvice<?>) bean.resolveBean();
            return adapters.obtain().stream()
                    .flatMap(adapter -> adapter.getMessageConverters().stream())
                    .anyMatch(converter ->
                            advice.supports(returned, (Class<? extends HttpMessageConverter<?>>) converter.getClass()));
        } catch (RuntimeException needsTheRequestsThread) {
            return true;
        }
    }

    private static boolean isBody(HandlerMethod handler, @Nullable Object value) {
        return value instanceof HttpEntity
                || handler.hasMethodAnnotation(ResponseBody.class)
                || hasAnnotation(handler.getBeanType(), ResponseBody.class);
    }

    private static boolean isApplicationsResponseAdvice(@Nullable Class<?> type) {
        return type != null
                && ResponseBodyAdvice.class.isAssignableFrom(type)
                && !type.getName().startsWith("org.springframework.");
    }
}
