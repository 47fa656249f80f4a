package dev.forge.idempotent.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Script;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FirstWritesTest {

    private static final Digest KEY = new Digest(1, 2);
    private static final Duration LONG = Duration.ofMinutes(1);

    private final AtomicReference<Runnable> loss = new AtomicReference<>();
    private volatile boolean answersProbes = true;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lateClaimThatComesBeforeAnyProbeStartsOneEpoch(boolean sentTwice) throws Exception {
        StoredRecord running = StoredRecord.running(StoredRecord.owner(7), StoredRecord.Fingerprint.NONE);
        RedisRecordStore store = storeWhoseClaimsFind(sentTwice ? running.encode() : null);
        try {
            store.open();
            answersProbes = false;
            loss.get().run();
            long noticed = store.epoch();
            Thread.sleep(250);

            store.read(KEY).join();
            assertThat(store.epoch()).isEqualTo(noticed);
            store.claim(KEY, running, LONG).join();
            assertThat(store.epoch()).isEqualTo(noticed + 1);
            store.claim(KEY, running, LONG).join();
            assertThat(store.epoch()).isEqualTo(noticed + 1);
        } finally {
            store.close();
        }
    }

    private RedisRecordStore storeWhoseClaimsFind(byte[] found) {
        SilentLink link = new SilentLink() {
            @Override
            public CompletableFuture<Void> connect() {
                return CompletableFuture.completedFuture(null);
            }

            @Override
            public void send(RedisRequest request) {
                if (request.script != Script.PROBE || answersProbes) {
                    request.answer(request.script == null ? found : null);
                }
            }
        };
        return new RedisRecordStore(
                (timeout, nextEpoch) -> {
                    loss.set(nextEpoch);
                    return link;
                },
                "test:",
                LONG);
    }
}
