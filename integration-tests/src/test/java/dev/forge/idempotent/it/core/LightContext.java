package dev.forge.idempotent.it.core;

import dev.forge.idempotent.autoconfigure.IdempotentAutoConfiguration;
import java.util.HashMap;
import java.util.Map;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

/** The guard on the memory store, with Boot's kind of proxy and no other auto-configuration. It starts in milliseconds. */
final class LightContext {

    private LightContext() {}

    static AnnotationConfigApplicationContext start(Runs runs, Map<String, Object> settings, Class<?>... beans) {
        Map<String, Object> properties = new HashMap<>(Map.of("idempotent.store", "memory"));
        properties.putAll(settings);
        var context = new AnnotationConfigApplicationContext();
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("test", properties));
        context.getBeanFactory().registerSingleton("runs", runs);
        AopConfigUtils.registerAspectJAnnotationAutoProxyCreatorIfNecessary(context);
        if (!properties.containsKey("spring.aop.proxy-target-class")) {
            AopConfigUtils.forceAutoProxyCreatorToUseClassProxying(context);
        }
        context.register(beans);
        context.register(IdempotentAutoConfiguration.class);
        context.refresh();
        return context;
    }
}
