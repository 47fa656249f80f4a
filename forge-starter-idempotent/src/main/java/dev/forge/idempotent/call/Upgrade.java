package dev.forge.idempotent.call;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.key.KeyRule;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/**
 * Finds the records that version 1 of the stored format has left under other keys, for as long as there can be any. A
 * marker in the store tells since when this version has run, so a restart does not begin that time anew.
 */
public final class Upgrade implements SmartLifecycle {

    private static final Duration MARKER_LIFE = Duration.ofDays(3650);
    private static final long RETRY_MILLIS = 60_000;

    private final KeyFactory keys;
    private final @Nullable RecordStore store;
    private final GlobalSwitch globalSwitch;
    private final Clock clock;
    private final @Nullable Duration overlap;
    private final Duration shortestLife;
    private volatile long since = -1;
    private volatile long askAt;
    private volatile boolean running;

    /**
     * @param store null if it begins empty, as one in memory does. Only the ledger's rows can then be left
     * @param overlap how long instances of version 1 can run beside this one; null if there never were any
     * @param shortestLife how long a record of theirs lives if its operation says no more
     */
    public Upgrade(
            KeyFactory keys,
            @Nullable RecordStore store,
            GlobalSwitch globalSwitch,
            Clock clock,
            @Nullable Duration overlap,
            Duration shortestLife) {
        this.keys = keys.inVersion1();
        this.store = store;
        this.globalSwitch = globalSwitch;
        this.clock = clock;
        this.overlap = overlap;
        this.shortestLife = shortestLife;
    }

    /** Null once nothing can be left of version 1 for this operation. */
    @Nullable
    FormerKey formerKey(Operation operation, KeyInputs inputs, EntryPoint entry, CallKey key) {
        Duration expire = operation.policy().expire();
        boolean inStore = store != null && mayRemain(expire.compareTo(shortestLife) > 0 ? expire : shortestLife);
        if (key.kind() == KeyKind.NONE || !(inStore || (overlap != null && operation.ledger()))) {
            return null;
        }
        FormerKey former = new FormerKey(() -> make(operation.rule(), inputs, entry));
        if (inStore && !key.sameInVersion1()) {
            former.lookUp();
        }
        return former;
    }

    private @Nullable CallKey make(KeyRule rule, KeyInputs inputs, EntryPoint entry) {
        // Version 1 carried no caller to other threads.
        CarriedCaller carried = CarriedCaller.swap(null);
        try {
            return keys.of(rule.inVersion1(), inputs, entry.inVersion1());
        } catch (IdempotentException refusedThen) {
            return null;
        } finally {
            CarriedCaller.swap(carried);
        }
    }

    /** Whether a record with this lifetime can be left. While the marker is not known, it can. */
    boolean mayRemain(Duration life) {
        if (overlap == null) {
            return false;
        }
        long now = clock.millis();
        if (since < 0 && now >= askAt) {
            askMarker(now);
        }
        return since < 0 || now < since + overlap.toMillis() + life.toMillis();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // After a failure a later call asks again.
    private void askMarker(long now) {
        if (store == null) {
            since = now;
            return;
        }
        askAt = now + RETRY_MILLIS;
        Result time = new Result(
                Result.Kind.VALUE, ByteBuffer.allocate(Long.BYTES).putLong(now).array());
        StoredRecord marker = new StoredRecord(KeyState.DONE, now, Fingerprint.NONE, null, time);
        store.claim(keys.digest("format", 2, null), marker, MARKER_LIFE)
                .thenAccept(found -> since =
                        ByteBuffer.wrap(found.orElse(marker).result().bytes()).getLong());
    }

    /** After the store has connected. */
    @Override
    public int getPhase() {
        return 2;
    }

    @Override
    public void start() {
        if (overlap != null && since < 0 && globalSwitch.needsStore()) {
            askMarker(clock.millis());
        }
        running = true;
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
