package dev.forge.idempotent.call;

import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A bean that records calls in their own transactions, for methods with {@code ledger = true}. */
public interface Ledger {

    /** Runs inside the method's transaction, in the method's place. */
    @Nullable
    Object around(Call call, Row row, Invocation method) throws Throwable;

    /** Deletes a row in a transaction of its own, and tells whether it was there. */
    boolean forget(Digest id);

    /** What passes between one call and its row. */
    interface Row {

        /** The row is written or found. It will tell a retry whether the transaction committed, so doubt can free the key. */
        void exists();

        /**
         * The method does not run, because an earlier call has the row.
         *
         * @return the value to return in the method's place
         */
        @Nullable
        Object found(StoredRecord first);

        /** The other ids that an earlier release may have given this call's row, while such rows can be left. */
        List<Lookup> formerKeys(Duration retention, BooleanSupplier tableIsNew);

        Verdict judge(@Nullable Object value);

        boolean wantsResult();

        /** What to keep of a success. */
        StoredRecord recordOf(@Nullable Object value);
    }
}
