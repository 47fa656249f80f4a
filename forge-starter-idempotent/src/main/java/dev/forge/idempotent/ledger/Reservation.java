package dev.forge.idempotent.ledger;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.StoredRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One call's hold on its id in the table. */
final class Reservation {

    private final LedgerTable rows;
    private final Call call;
    private final String id;
    private final long expiresAt;

    Reservation(LedgerTable rows, Call call, long expiresAt) {
        this.rows = rows;
        this.call = call;
        this.id = call.digest().toString();
        this.expiresAt = expiresAt;
    }

    /** Returns the earlier call's record, or null if the id is now this call's. */
    @Nullable
    StoredRecord take(List<Lookup> formerKeys) {
        for (Lookup former : formerKeys) {
            // A SELECT would begin MySQL's snapshot before the method does, or lock a gap that others insert into.
            String formerId = former.key().toString();
            StoredRecord found = rows.insert(formerId, expiresAt) ? null : recordIn(rows.read(formerId));
            if (found == null) {
                rows.withdraw(formerId);
            } else if (former.isOfCall().test(found)) {
                return found;
            }
        }
        return rows.insert(id, expiresAt) ? null : recordIn(rows.read(id));
    }

    private StoredRecord recordIn(List<byte @Nullable []> found) {
        if (found.isEmpty()) {
            // Newer than this transaction's snapshot, or purged this instant. A new transaction can tell which.
            throw call.refusal(ErrorCode.IN_PROGRESS);
        }
        byte[] outcome = found.get(0);
        if (outcome == null) {
            // The method failed and its transaction committed, or it committed part-way, as DDL does on MySQL.
            throw call.refusal(ErrorCode.OUTCOME_UNKNOWN);
        }
        return StoredRecord.decode(outcome);
    }

    /** False if the row has gone. */
    boolean finish(StoredRecord record) {
        return rows.finish(id, record.encode());
    }

    void withdraw() {
        rows.withdraw(id);
    }
}
