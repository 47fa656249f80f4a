package dev.forge.idempotent.observe;

import dev.forge.idempotent.engine.GlobalSwitch;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.core.env.Environment;

/** Moves the switch when a refresh changes its property. Any other refresh leaves an operator's choice alone. */
@Lazy(false)
final class SwitchRefresh implements SmartApplicationListener {

    private final GlobalSwitch globalSwitch;
    private final Environment environment;
    private boolean configured;

    SwitchRefresh(GlobalSwitch globalSwitch, Environment environment) {
        this.globalSwitch = globalSwitch;
        this.environment = environment;
        this.configured = read(environment);
    }

    static void flip(GlobalSwitch globalSwitch, boolean on, String by) {
        globalSwitch.set(on);
        LogFactory.getLog(GlobalSwitch.class).warn("Idempotency was switched " + (on ? "on" : "off") + " by " + by);
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals("org.springframework.cloud.context.environment.EnvironmentChangeEvent");
    }

    @Override
    public synchronized void onApplicationEvent(ApplicationEvent event) {
        boolean now = read(environment);
        if (now != configured) {
            flip(globalSwitch, now, "a refresh of the environment");
            configured = now;
        }
    }

    private static boolean read(Environment environment) {
        return !Boolean.FALSE.equals(Binder.get(environment)
                .bind("idempotent.enabled", Boolean.class)
                .orElse(true));
    }
}
