package dev.forge.idempotent.observe;

import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.engine.GlobalSwitch.Setting;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.core.env.Environment;

/** Moves the switch when a refresh changes its properties. Any other refresh leaves an operator's choice alone. */
@Lazy(false)
final class SwitchRefresh implements SmartApplicationListener {

    private static final Log log = LogFactory.getLog(GlobalSwitch.class);

    private final GlobalSwitch globalSwitch;
    private final Environment environment;
    private boolean enabled;
    private boolean dryRun;

    SwitchRefresh(GlobalSwitch globalSwitch, Environment environment) {
        this.globalSwitch = globalSwitch;
        this.environment = environment;
        this.enabled = read("enabled", true);
        this.dryRun = read("dry-run", false);
    }

    /** Moves this instance's switch. A null part stays as it is. */
    static void flip(GlobalSwitch globalSwitch, Setting to, String by) {
        // No call may be refused on the way from off to a dry run, or from a dry run to off.
        if (Boolean.TRUE.equals(to.dryRun())) {
            globalSwitch.setDryRun(true);
        }
        if (to.enabled() != null) {
            globalSwitch.set(to.enabled());
            log.warn("Idempotency was switched " + (to.enabled() ? "on" : "off") + " by " + by);
        }
        if (to.dryRun() != null) {
            globalSwitch.setDryRun(to.dryRun());
            log.warn("The dry run of idempotency was switched " + (to.dryRun() ? "on" : "off") + " by " + by);
        }
    }

    /** The switch as the endpoint and the health details show it. */
    static Map<String, Object> describe(GlobalSwitch globalSwitch) {
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("enabled", globalSwitch.isOn());
        state.put("dryRun", globalSwitch.isDryRun());
        if (!globalSwitch.everywhere().isEmpty()) {
            state.put("everywhere", describe(globalSwitch.everywhere()));
        }
        return state;
    }

    static Map<String, Map<String, Boolean>> describe(Map<String, Setting> settings) {
        Map<String, Map<String, Boolean>> all = new TreeMap<>();
        settings.forEach((operation, setting) -> {
            Map<String, Boolean> parts = new TreeMap<>();
            parts.compute("enabled", (name, none) -> setting.enabled());
            parts.compute("dryRun", (name, none) -> setting.dryRun());
            all.put(operation, parts);
        });
        return all;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals("org.springframework.cloud.context.environment.EnvironmentChangeEvent");
    }

    @Override
    public synchronized void onApplicationEvent(ApplicationEvent event) {
        boolean nowEnabled = read("enabled", true);
        boolean nowDryRun = read("dry-run", false);
        flip(
                globalSwitch,
                new Setting(nowEnabled == enabled ? null : nowEnabled, nowDryRun == dryRun ? null : nowDryRun),
                "a refresh of the environment");
        enabled = nowEnabled;
        dryRun = nowDryRun;
    }

    private boolean read(String property, boolean otherwise) {
        return Boolean.TRUE.equals(Binder.get(environment)
                .bind("idempotent." + property, Boolean.class)
                .orElse(otherwise));
    }
}
