package dev.forge.idempotent.call;

import dev.forge.idempotent.codec.Digest;
import dev.forge.idempotent.store.StoredRecord;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One attempt of a guarded call, as the guarded calls inside it know it. What an earlier attempt finished gives this one
 * its result, once; a second use within the attempt is an ordinary duplicate.
 */
record Lineage(Digest parent, Set<Digest> used) {

    Lineage(Digest parent) {
        this(parent, ConcurrentHashMap.newKeySet());
    }

    boolean isFirstUse(Digest child) {
        return used.add(child);
    }

    boolean isRetryOf(StoredRecord record, Digest child) {
        return hasMade(record) && isFirstUse(child);
    }

    /** Whether any attempt of the parent made the call that left this record. */
    boolean hasMade(StoredRecord record) {
        return parent.equals(record.parent());
    }
}
