package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.web.HandlerEntry;
import dev.forge.idempotent.web.Recording;
import dev.forge.idempotent.web.servlet.RecordingFilter;
import jakarta.servlet.DispatcherType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.DispatcherServlet;

/**
 * Version 1 recorded a servlet's response outside the filters that have no order, with whatever they had compressed or
 * encrypted. A filter in that same place sends such a response, so that they do not encode it again.
 */
final class Version1Responses {

    private static final String ATTRIBUTE = Version1Responses.class.getName();

    private Version1Responses() {}

    static void sendFromWhereTheyWereRecorded(HandlerEntry entry) {
        if (entry.request().attribute(ATTRIBUTE) instanceof Recording.Holder outer) {
            entry.replayThrough(outer.recording());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(DispatcherServlet.class)
    @ConditionalOnProperty(name = "idempotent.upgrade.enabled", matchIfMissing = true)
    static final class FilterConfiguration {

        @Bean
        FilterRegistrationBean<RecordingFilter> forgeIdempotencyUpgradeFilter(GuardedMethods guarded) {
            FilterRegistrationBean<RecordingFilter> filter =
                    new FilterRegistrationBean<>(new RecordingFilter(ATTRIBUTE, request -> false, guarded));
            filter.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.ASYNC, DispatcherType.FORWARD);
            filter.setOrder(Ordered.LOWEST_PRECEDENCE);
            return filter;
        }
    }
}
