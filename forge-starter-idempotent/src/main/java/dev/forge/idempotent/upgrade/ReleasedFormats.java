package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.call.FormerKeys;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.EntryPoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * Gives each call its keys in the released formats, for as long as a record of theirs can be left. To release a format, freeze
 * it as one more {@link ReleasedKey}, and add that to the list in {@link UpgradeConfiguration}.
 *
 * @param formats the newest first
 * @param shortestLife how long a record can live if its operation says no more
 */
record ReleasedFormats(
        List<Function<ReleasedKey.Inputs, ReleasedKey>> formats,
        UpgradeWindow window,
        NewInstallation installation,
        Duration shortestLife)
        implements FormerKeys.Source {

    /** An earlier release that is still running shows in Redis, and its rows in the table. */
    boolean mayBeInLedger(Duration retention, BooleanSupplier tableIsNew) {
        return window.mayRemain(retention) && !(installation.isClear() && tableIsNew.getAsBoolean());
    }

    @Override
    public FormerKeys of(Operation operation, KeyInputs inputs, EntryPoint entry, CallKey key) {
        Duration expire = operation.policy().expire();
        boolean inStore = window.storeOutlivesInstances()
                && window.mayRemain(expire.compareTo(shortestLife) > 0 ? expire : shortestLife)
                && !installation.isClear();
        if (key.kind() == KeyKind.NONE || !(inStore || operation.ledger())) {
            return FormerKeys.NONE;
        }
        ReleasedKey.Inputs call = new ReleasedKey.Inputs(operation, inputs, entry, key);
        List<ReleasedKey> keys = new ArrayList<>(formats.size());
        for (Function<ReleasedKey.Inputs, ReleasedKey> format : formats) {
            keys.add(format.apply(call));
        }
        if (inStore) {
            // A publisher claims later, on a thread that may know nothing of the caller.
            keys.forEach(ReleasedKey::digests);
        }
        return new ReleasedKeys(keys, key, this, inStore, null, 0);
    }
}
