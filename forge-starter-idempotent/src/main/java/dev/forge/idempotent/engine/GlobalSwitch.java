package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.RecordStore;

/** Whether calls are guarded, where an annotation does not say. */
public final class GlobalSwitch {

    private final RecordStore store;
    private volatile boolean on;
    private volatile boolean forcedOn;

    public GlobalSwitch(RecordStore store, boolean on) {
        this.store = store;
        this.on = on;
    }

    /** Whether any call is guarded. */
    public boolean needsStore() {
        return on || forcedOn;
    }

    /** Some method is guarded whatever the switch says. */
    public void noteForcedOn() {
        forcedOn = true;
    }

    public boolean isOn() {
        return on;
    }

    /** Calls that are running end as they began. Switching on waits for the store's first connection. */
    public void set(boolean on) {
        if (on) {
            store.open();
        }
        this.on = on;
    }
}
