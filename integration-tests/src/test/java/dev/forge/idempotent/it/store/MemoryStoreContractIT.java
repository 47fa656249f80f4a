package dev.forge.idempotent.it.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import dev.forge.idempotent.support.Futures;
import java.time.Clock;
import org.junit.jupiter.api.Test;

class MemoryStoreContractIT extends StoreContract {

    @Override
    App.Builder configure(App.Builder application) {
        return application.property("idempotent.store", "memory");
    }

    @Test
    void fullStoreRefusesNewKeysAndForgetsNone() {
        RecordStore small = new MemoryRecordStore(Clock.systemUTC(), 500);
        small.claim(key, MINE, LONG).join();

        assertThatThrownBy(() -> Futures.await(small.claim(new Digest(0, 0), MINE, LONG)))
                .isInstanceOf(IdempotentException.StoreUnavailable.class)
                .hasMessageContaining("idempotent.memory.max-size");
        assertThat(small.claim(key, THEIRS, LONG).join()).contains(MINE);

        small.release(key, MINE).join();
        assertThat(small.claim(new Digest(0, 0), MINE, LONG).join()).isEmpty();
    }
}
