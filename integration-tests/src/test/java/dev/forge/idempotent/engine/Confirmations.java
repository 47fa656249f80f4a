package dev.forge.idempotent.engine;

/** Looks into an engine's local table, which is why it is in the engine's package. */
public final class Confirmations {

    private Confirmations() {}

    /** Whether the completion of a call that has ended is on its way to the store. */
    public static boolean arePending(Engine engine) {
        return engine.table.values().stream()
                .anyMatch(claim -> !claim.isReleased() && engine.backlog.ownedBy(claim.running.owner()) == null);
    }
}
