package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.web.MappedHandler;
import dev.forge.idempotent.web.WebFramework;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodParameter;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.reactive.config.DelegatingWebFluxConfiguration;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.reactive.result.method.annotation.ArgumentResolverConfigurer;
import org.springframework.web.util.pattern.PathPattern;

/** How the application has set WebFlux up. */
final class WebFluxFramework implements WebFramework {

    private final ApplicationContext context;

    WebFluxFramework(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public List<MappedHandler> mappings() {
        List<MappedHandler> all = new ArrayList<>();
        for (var mapping : context.getBeanProvider(RequestMappingInfoHandlerMapping.class)) {
            mapping.getHandlerMethods().forEach((info, handler) -> {
                Set<PathPattern> patterns = info.getPatternsCondition().getPatterns();
                all.add(new MappedHandler(
                        handler,
                        info.getMethodsCondition().getMethods(),
                        patterns.stream().map(PathPattern::getPatternString).collect(Collectors.toSet())));
            });
        }
        return all;
    }

    /** The adapter shows its resolvers to nobody, so the configurers are asked for theirs once more. */
    @Override
    public boolean hasResolverFor(MethodParameter parameter) {
        if (parameter.hasParameterAnnotation(ModelAttribute.class)) {
            return false;
        }
        if (context.getBeanNamesForType(DelegatingWebFluxConfiguration.class).length == 0) {
            // The application's own subclass of WebFluxConfigurationSupport may have added any.
            return true;
        }
        List<HandlerMethodArgumentResolver> resolvers = new ArrayList<>();
        ArgumentResolverConfigurer collecting = new ArgumentResolverConfigurer() {
            @Override
            public void addCustomResolver(HandlerMethodArgumentResolver... added) {
                resolvers.addAll(List.of(added));
            }
        };
        context.getBeanProvider(WebFluxConfigurer.class)
                .forEach(configurer -> configurer.configureArgumentResolvers(collecting));
        return resolvers.stream().anyMatch(resolver -> resolver.supportsParameter(parameter));
    }
}
