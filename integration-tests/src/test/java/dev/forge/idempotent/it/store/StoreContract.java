package dev.forge.idempotent.it.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.test.RecordStoreContract;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The test kit's contract, for the store of an application on some server, driver and topology. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StoreContract extends RecordStoreContract {

    App app;
    RecordStore store;
    AutoCloseable servers = () -> {};

    abstract App.Builder configure(App.Builder application);

    @Override
    protected RecordStore store() {
        return store;
    }

    @BeforeAll
    void start() {
        app = configure(App.of().property("idempotent.redis.timeout", "10s")).start();
        store = app.bean(RecordStore.class);
    }

    /** The contract leaves this to a store, and ours can all tell. */
    @Test
    void onlyAFinishedRecordTellsItsTimeToLive() {
        UUID random = UUID.randomUUID();
        Digest key = new Digest(random.getMostSignificantBits(), random.getLeastSignificantBits());
        StoredRecord running = StoredRecord.running(1, Fingerprint.NONE);
        assertThat(store.timeToLive(key).join()).isEmpty();
        store.claim(key, running, Duration.ofMinutes(1)).join();
        assertThat(store.timeToLive(key).join()).isEmpty();

        store.complete(
                        key,
                        running,
                        new StoredRecord(KeyState.DONE, 1, Fingerprint.NONE, null, Result.NULL),
                        Policy.MAX)
                .join();
        assertThat(store.timeToLive(key).join().orElseThrow()).isBetween(Policy.MAX.minusMinutes(5), Policy.MAX);
    }

    @AfterAll
    void stop() throws Exception {
        if (app != null) {
            app.close();
        }
        servers.close();
    }
}
