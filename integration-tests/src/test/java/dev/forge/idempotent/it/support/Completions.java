package dev.forge.idempotent.it.support;

import dev.forge.idempotent.engine.Confirmations;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.Observer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * A caller does not wait for its completion, so for a round trip another instance can still see its call running. A real
 * client takes longer than that to send its duplicate, and a test does not. So a call in one application begins only
 * when the completions of the others in this JVM have arrived. Calls within one application are not held.
 */
final class Completions implements Observer {

    private static final Set<Engine> ENGINES = ConcurrentHashMap.newKeySet();
    private static final long PATIENCE = TimeUnit.SECONDS.toNanos(10);

    private volatile Engine own;
    private volatile boolean holding = true;

    void watch(Engine engine) {
        if (engine != null) {
            own = engine;
            ENGINES.add(engine);
        }
    }

    void forget() {
        ENGINES.removeIf(engine -> engine.equals(own));
    }

    void stopHolding() {
        holding = false;
    }

    @Override
    public Observer forCall() {
        awaitOthers();
        return this;
    }

    void awaitOthers() {
        if (holding) {
            awaitAllBut(own);
        }
    }

    /** It does not sleep, since it may be on an event loop. */
    @SuppressWarnings("ThreadPriorityCheck") // A spin would keep a core from the thread that it waits for.
    static void awaitAllBut(Engine spared) {
        long deadline = System.nanoTime() + PATIENCE;
        for (Engine engine : ENGINES) {
            while (!engine.equals(spared) && Confirmations.arePending(engine) && System.nanoTime() - deadline < 0) {
                Thread.yield();
            }
        }
    }
}
