package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.ValueView;
import dev.forge.idempotent.web.HandlerRegistry;
import dev.forge.idempotent.web.ProblemResponses;
import dev.forge.idempotent.web.TokenEndpoint;
import dev.forge.idempotent.web.form.TokenFieldDialect;
import dev.forge.idempotent.web.form.TokenFieldRegistrar;
import jakarta.servlet.DispatcherType;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.function.RouterFunction;

/** Spring MVC. */
@AutoConfiguration
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnClass(DispatcherServlet.class)
final class IdempotentServletAutoConfiguration {

    @Bean
    ServletIntegration forgeIdempotencyServletAdapter(HandlerRegistry handlers, MvcFramework framework) {
        return new ServletIntegration(handlers, framework);
    }

    @Bean
    MvcFramework forgeIdempotencyMvcFramework(ApplicationContext context) {
        return new MvcFramework(context);
    }

    @Bean
    BodyDigestAdvice forgeIdempotencyBodyDigest(ServletIntegration integration) {
        return new BodyDigestAdvice(integration) {};
    }

    @Bean
    Request.Source forgeIdempotencyServletRequests(ServletIntegration integration) {
        return new ServletRequestSource(integration);
    }

    @Bean
    ValueView forgeIdempotencyServletUploads() {
        return ServletIntegration::viewOfUploads;
    }

    @Bean
    FilterRegistrationBean<RecordingFilter> forgeIdempotencyFilter(
            ServletIntegration integration, GuardedMethods guarded) {
        FilterRegistrationBean<RecordingFilter> filter = new FilterRegistrationBean<>(
                new RecordingFilter(HeldServletResponse.ATTRIBUTE, integration::handsOutputToGuarded, guarded));
        filter.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.ASYNC, DispatcherType.FORWARD);
        // A filter bean with no order ties at the lowest precedence, and what it gzips or encrypts would be recorded. A
        // container runs the filters that are mapped by a servlet's name after all that are mapped by a URL.
        filter.setOrder(Ordered.LOWEST_PRECEDENCE);
        filter.addServletNames("*");
        filter.setMatchAfter(true);
        return filter;
    }

    @Bean
    static TokenFieldRegistrar forgeIdempotencyTokenFieldRegistrar(
            ConfigurableListableBeanFactory beans, GuardedMethods guarded) {
        return new TokenFieldRegistrar(beans, guarded);
    }

    @Bean
    RefusalResolver forgeIdempotencyRefusalResolver(ProblemResponses problems) {
        return new RefusalResolver(problems);
    }

    @Bean
    @ConditionalOnProperty(name = TokenEndpoint.ENABLED, havingValue = "true")
    RouterFunction<?> forgeIdempotencyTokenRoute(TokenEndpoint endpoint) {
        return ServletTokenRoute.of(endpoint);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.thymeleaf.dialect.IDialect")
    static final class WithThymeleaf {

        @Bean
        TokenFieldDialect forgeIdempotencyTokenFieldDialect(TokenFieldRegistrar registrar) {
            return new TokenFieldDialect(registrar);
        }
    }
}
