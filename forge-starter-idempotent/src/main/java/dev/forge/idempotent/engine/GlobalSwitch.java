package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.RecordStore;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Whether calls are guarded, and whether in a dry run, where an annotation does not say. What is set for one operation on
 * every instance outranks what is set for the whole service, and that outranks this instance's own setting.
 */
public final class GlobalSwitch {

    /** Stands for the whole service among the names of operations. */
    public static final String ALL = "*";

    /** What is set for every instance. A null part is left to the next in rank. */
    public record Setting(
            @Nullable Boolean enabled, @Nullable Boolean dryRun) {}

    private final RecordStore store;
    private volatile boolean on;
    private volatile boolean dryRun;
    private volatile boolean forcedOn;
    private volatile Map<String, Setting> everywhere = Map.of();

    public GlobalSwitch(RecordStore store, boolean on, boolean dryRun) {
        this.store = store;
        this.on = on;
        this.dryRun = dryRun;
    }

    /** Whether any call is guarded. */
    public boolean needsStore() {
        return isOn() || forcedOn || everywhere.keySet().stream().anyMatch(this::isOn);
    }

    /** Some method is guarded whatever the switch says. */
    public void noteForcedOn() {
        forcedOn = true;
    }

    public boolean isOn() {
        return isOn(ALL);
    }

    public boolean isOn(String operation) {
        return resolve(operation, Setting::enabled, on);
    }

    public boolean isDryRun() {
        return isDryRun(ALL);
    }

    public boolean isDryRun(String operation) {
        return resolve(operation, Setting::dryRun, dryRun);
    }

    /** Calls that are running end as they began. Switching on waits for the store's first connection. */
    public void set(boolean on) {
        if (on) {
            store.open();
        }
        this.on = on;
    }

    public void setDryRun(boolean dryRun) {
        this.dryRun = dryRun;
    }

    /** By the name of an operation, or {@link #ALL}. */
    public Map<String, Setting> everywhere() {
        return everywhere;
    }

    public void setEverywhere(Map<String, Setting> settings) {
        everywhere = Map.copyOf(settings);
    }

    private boolean resolve(String name, Function<Setting, @Nullable Boolean> part, boolean own) {
        Map<String, Setting> shared = everywhere;
        if (shared.isEmpty()) {
            return own;
        }
        Setting setting = shared.get(name);
        Boolean value = setting == null ? null : part.apply(setting);
        return value != null ? value : name.equals(ALL) ? own : resolve(ALL, part, own);
    }
}
