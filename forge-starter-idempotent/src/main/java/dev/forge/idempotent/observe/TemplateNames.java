package dev.forge.idempotent.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.call.refusal.Reference;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;

/**
 * Finds the operation that a reference names. Every instance knows the guarded methods, but only one that was given a
 * name for the template knows that, so it leaves the name in the store when it stops such a call.
 */
final class TemplateNames implements Observer {

    /** The first half of each name's key. It is part of the stored format. */
    private static final long KEYS = 0x6F7065726174696FL;

    private static final Duration LIFE = Duration.ofDays(30);
    private static final long AGAIN_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Statistics statistics;
    private final ObjectProvider<RecordStore> store;
    private final Map<String, Long> sentAt = new ConcurrentHashMap<>();

    TemplateNames(Statistics statistics, ObjectProvider<RecordStore> store) {
        this.statistics = statistics;
        this.store = store;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A later refusal sends it again.
    public void stopped(Stop stop) {
        String name = stop.operation();
        Long last = sentAt.get(name);
        if (statistics.isOfTemplate(name) && (last == null || System.nanoTime() - last > AGAIN_NANOS)) {
            sentAt.put(name, System.nanoTime());
            StoredRecord record = new StoredRecord(
                    KeyState.DONE, 0, Fingerprint.NONE, null, new Result(Result.Kind.VALUE, name.getBytes(UTF_8)));
            store.getObject()
                    .complete(
                            new Digest(KEYS, Reference.idOf(name)),
                            StoredRecord.running(0, Fingerprint.NONE),
                            record,
                            LIFE);
        }
    }

    @Override
    public void wouldStop(Stop stop, @Nullable Duration after) {
        stopped(stop);
    }

    Optional<String> find(int id) {
        return statistics.counts().keySet().stream()
                .filter(name -> Reference.idOf(name) == id)
                .findFirst()
                .or(() -> Futures.await(store.getObject().read(new Digest(KEYS, id)))
                        .map(record -> new String(record.result().bytes(), UTF_8)));
    }
}
