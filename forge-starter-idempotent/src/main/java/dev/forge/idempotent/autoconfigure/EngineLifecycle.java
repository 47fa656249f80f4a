package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.spi.RecordStore;
import java.time.Duration;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.SmartLifecycle;

/** Connects before any entry point opens, and drains and disconnects after all have closed. */
final class EngineLifecycle implements SmartLifecycle {

    private static final Duration STORE_PATIENCE = Duration.ofSeconds(2);

    private final Engine engine;
    private final RecordStore store;
    private final GlobalSwitch globalSwitch;
    private final Duration patience;
    private volatile boolean running;

    EngineLifecycle(Engine engine, RecordStore store, GlobalSwitch globalSwitch, Duration patience) {
        this.engine = engine;
        this.store = store;
        this.globalSwitch = globalSwitch;
        this.patience = patience;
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
        int left = engine.drain(patience, STORE_PATIENCE);
        if (left > 0) {
            LogFactory.getLog(EngineLifecycle.class)
                    .warn(left + " calls were still running or unconfirmed at shutdown, so they can run again");
        }
        store.pause();
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
