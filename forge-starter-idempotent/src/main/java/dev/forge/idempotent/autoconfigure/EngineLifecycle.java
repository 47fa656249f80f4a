package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.spi.RecordStore;
import java.time.Duration;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.SmartLifecycle;

/** Connects before any entry point opens, and drains and disconnects after all have closed. */
final class EngineLifecycle implements SmartLifecycle {

    private final Engine engine;
    private final RecordStore store;
    private final GlobalSwitch globalSwitch;
    private final Duration patience;
    private final Duration storePatience;
    private volatile boolean running;

    EngineLifecycle(
            Engine engine, RecordStore store, GlobalSwitch globalSwitch, Duration patience, Duration storePatience) {
        this.engine = engine;
        this.store = store;
        this.globalSwitch = globalSwitch;
        this.patience = patience;
        this.storePatience = storePatience;
    }

    /** Just above the Redis connection factory's. */
    @Override
    public int getPhase() {
        return 1;
    }

    @Override
    public void start() {
        if (globalSwitch.needsStore()) {
            store.open();
        }
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        int left = engine.drain(patience, storePatience);
        if (left > 0) {
            LogFactory.getLog(EngineLifecycle.class)
                    .warn(left
                            + " calls could not be handed over to the idempotency store at shutdown. If it never got their records or has"
                            + " lost them, they can run again.");
        }
        store.pause();
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
