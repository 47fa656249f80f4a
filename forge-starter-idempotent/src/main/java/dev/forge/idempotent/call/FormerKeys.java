package dev.forge.idempotent.call;

import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** What one call was known by in the stored formats of earlier releases, for as long as their records can be left. */
public interface FormerKeys {

    FormerKeys NONE = new FormerKeys() {};

    /** The same call as a step of a run. {@code place} counts the equal calls before it. */
    default FormerKeys asStep(Run run, int place) {
        return this;
    }

    /** The keys to read in the store, beside the call's own. */
    default List<Lookup> inStore() {
        return List.of();
    }

    /** The same for a ledger that keeps its rows this long. {@code tableIsNew} says that they are all of today's format. */
    default List<Lookup> inLedger(Duration retention, BooleanSupplier tableIsNew) {
        return List.of();
    }

    /** The record, with each part of its fingerprint that is this call's in that record's format put as it is today. */
    default StoredRecord translate(StoredRecord record) {
        return record;
    }

    /** Whether an earlier attempt of this step's run left the record. */
    default boolean isOfEarlierAttempt(StoredRecord record) {
        return false;
    }

    /** Whether the call had this key, for which a result may have been encrypted. */
    default boolean includes(Digest key) {
        return false;
    }

    /** The holders to which this caller's token may have been issued. */
    default List<Object> tokenHolders() {
        return List.of();
    }

    /** Knows the earlier formats. */
    @FunctionalInterface
    interface Source {

        /** Asked on the caller's thread, before the method can change its arguments. */
        FormerKeys of(Operation operation, KeyInputs inputs, EntryPoint entry, CallKey key);
    }
}
