package dev.forge.idempotent.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.engine.GlobalSwitch.Setting;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.Assert;

/**
 * Keeps what is set for every instance in one record of the store, and reads it each second.
 *
 * <p>The record's owner is its version. An instance takes a later version than its own, and writes its own over an earlier one
 * or none. So a store that loses the record does not flip the switch, and taking a setting back is a version too.
 */
final class SharedSwitch implements SmartLifecycle {

    private static final Log log = LogFactory.getLog(GlobalSwitch.class);
    private static final Duration POLL = Duration.ofSeconds(1);
    private static final Duration LIFE = Duration.ofDays(3650);
    private static final Duration LOCK_LEASE = Duration.ofSeconds(5);
    private static final Duration LOCK_PAUSE = Duration.ofMillis(20);
    private static final int MAX_TRIES = 5;

    /** Below the size from which a store may leave a result out. */
    private static final int MAX_BYTES = 16 * 1024;

    private final RecordStore store;
    private final GlobalSwitch globalSwitch;
    private final boolean writable;
    private final Digest key;
    private final Digest lock;

    private @Nullable StoredRecord known;
    private volatile @Nullable ScheduledExecutorService timer;

    /** @param writable whether the endpoint may write. If not, nobody can have set anything, and nothing is read */
    SharedSwitch(RecordStore store, GlobalSwitch globalSwitch, KeyFactory keys, boolean writable) {
        this.store = store;
        this.globalSwitch = globalSwitch;
        this.writable = writable;
        this.key = keys.digest("switch", keys.basePackage(), null);
        this.lock = keys.digest("switch", keys.basePackage(), "lock");
    }

    boolean isWritable() {
        return writable;
    }

    /** Sets the parts that are not null, for one operation or for {@link GlobalSwitch#ALL}. */
    void set(String operation, Setting to) {
        change(settings -> {
            settings.merge(
                    operation,
                    to,
                    (before, now) -> new Setting(
                            now.enabled() != null ? now.enabled() : before.enabled(),
                            now.dryRun() != null ? now.dryRun() : before.dryRun()));
            return settings;
        });
    }

    /** Takes back what is set for one operation, or with null all that is set. */
    void reset(@Nullable String operation) {
        change(settings -> {
            settings.keySet().removeIf(name -> operation == null || operation.equals(name));
            return settings;
        });
    }

    /** Under a lock, or one of two changes that reach two instances at once would be lost. */
    private synchronized void change(UnaryOperator<Map<String, Setting>> how) {
        StoredRecord holder = StoredRecord.running(ThreadLocalRandom.current().nextLong(), Fingerprint.NONE);
        long deadline = System.nanoTime() + LOCK_LEASE.multipliedBy(2).toNanos();
        while (Futures.await(store.claim(lock, holder, LOCK_LEASE))
                .filter(other -> !other.equals(holder))
                .isPresent()) {
            if (System.nanoTime() - deadline > 0) {
                throw busy();
            }
            Futures.await(Futures.after(LOCK_PAUSE));
        }
        try {
            agree(known);
            byte[] text = encode(how.apply(new HashMap<>(globalSwitch.everywhere())));
            Assert.isTrue(text.length <= MAX_BYTES, "Too much is set for single operations. Reset some first.");
            // By the clock, so that it is also later than a version which the store has lost and this instance never
            // saw.
            long version = Math.max(System.currentTimeMillis(), known == null ? 0 : known.owner() + 1);
            agree(new StoredRecord(
                    KeyState.DONE, version, Fingerprint.NONE, null, new Result(Result.Kind.VALUE, text)));
        } finally {
            Futures.await(store.release(lock, holder).exceptionally(leftToItsLease -> null));
        }
    }

    /** Ends when the store and this instance both have this version, or a later one. */
    private void agree(@Nullable StoredRecord own) {
        for (int i = 0; i < MAX_TRIES; i++) {
            Optional<StoredRecord> found = Futures.await(store.read(key));
            if (own == null || (found.isPresent() && found.get().owner() >= own.owner())) {
                found.ifPresent(this::adopt);
                return;
            }
            found.ifPresent(earlier -> Futures.await(store.forget(key, earlier.owner())));
            Futures.await(store.complete(key, StoredRecord.running(own.owner(), Fingerprint.NONE), own, LIFE));
        }
        throw busy();
    }

    private void adopt(StoredRecord record) {
        Map<String, Setting> settings = decode(record.result().bytes());
        known = record;
        if (!settings.equals(globalSwitch.everywhere())) {
            globalSwitch.setEverywhere(settings);
            log.warn(
                    settings.isEmpty()
                            ? "Idempotency is no longer switched for every instance, and follows this one's own settings"
                            : "Idempotency is switched for every instance: "
                                    + OperationNames.printable(
                                            SwitchRefresh.describe(settings).toString()));
        }
    }

    private static StoreUnavailableException busy() {
        return new StoreUnavailableException("Another instance is changing the switch. Try again.", true);
    }

    /** A line for each operation: its name, then its two parts. */
    private static byte[] encode(Map<String, Setting> settings) {
        return settings.entrySet().stream()
                .map(each -> URLEncoder.encode(each.getKey(), UTF_8) + " "
                        + each.getValue().enabled() + " " + each.getValue().dryRun())
                .collect(Collectors.joining("\n"))
                .getBytes(UTF_8);
    }

    private static Map<String, Setting> decode(byte[] text) {
        return new String(text, UTF_8)
                .lines()
                .map(line -> line.split(" ", -1))
                .collect(Collectors.toMap(
                        words -> URLDecoder.decode(words[0], UTF_8),
                        words -> new Setting(flag(words[1]), flag(words[2]))));
    }

    private static @Nullable Boolean flag(String word) {
        return word.equals("null") ? null : Boolean.valueOf(word);
    }

    private synchronized void poll() {
        try {
            if (isRunning()) {
                agree(known);
            }
        } catch (RuntimeException e) {
            // The last state holds. The engine reports an outage.
            log.debug("The switch for every instance cannot be read", e);
        }
    }

    /** After the store has connected, and before any entry point opens. */
    @Override
    public int getPhase() {
        return 2;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The polls end with the timer.
    public void start() {
        if (writable) {
            store.open();
            ScheduledExecutorService polls = Futures.timer("switch");
            timer = polls;
            poll();
            polls.scheduleWithFixedDelay(this::poll, POLL.toMillis(), POLL.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** It waits for a poll, whose command would connect the store again. */
    @Override
    public synchronized void stop() {
        ScheduledExecutorService polls = timer;
        timer = null;
        if (polls != null) {
            polls.shutdown();
        }
    }

    @Override
    public boolean isRunning() {
        return timer != null;
    }
}
