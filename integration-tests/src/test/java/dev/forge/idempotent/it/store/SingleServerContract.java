package dev.forge.idempotent.it.store;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Driver;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore.Held;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.test.RedisServer;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each driver must do besides, when its server is in trouble or holds something strange. */
abstract class SingleServerContract extends StoreContract {

    RedisAdmin redis;

    abstract Driver driver();

    @Override
    App.Builder configure(App.Builder application) {
        redis = new RedisAdmin(RedisServer.start());
        servers = redis.server();
        return driver().in(application).redis(redis.server());
    }

    private String redisKey() {
        return "idempotent:it:" + key;
    }

    @Test
    void lostScriptsAreNoOutage() {
        claim(MINE);
        complete(MINE, MY_RESULT);
        redis.run("SCRIPT FLUSH");

        assertThat(read()).contains(MY_RESULT);
        assertThat(store.trouble()).isEmpty();
    }

    @Test
    void fullServerFinishesTheCallsItLetInAndRefusesNewOnes() {
        claim(MINE);
        redis.run("CONFIG SET maxmemory 1");
        try {
            assertThat(store.renew(key, MINE, LONG).join()).isEqualTo(Held.BY_OWNER);
            assertThat(complete(MINE, MY_RESULT)).isEqualTo(Held.BY_OWNER);
            Digest taken = key;
            freshKey();
            assertThatThrownBy(() -> claim(MINE))
                    .isInstanceOf(StoreUnavailableException.class)
                    .hasMessageContaining("OOM");
            assertThat(store.claim(taken, THEIRS, LONG).join()).contains(MY_RESULT);

        } finally {
            redis.run("CONFIG SET maxmemory 0");
            eventually().until(() -> store.trouble().isEmpty());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SET", "RPUSH"})
    void unreadableValueIsAnErrorAndNoOutage(String command) {
        redis.run(command, redisKey(), "of another version");

        assertThatThrownBy(() -> claim(MINE)).isInstanceOf(IdempotentException.OutcomeUnknown.class);
        assertThat(store.trouble()).isEmpty();
    }

    @Test
    void ownerWithAFreshLeaseCompletesWhateverBecameOfItsClaim() {
        claim(MINE);
        assertThat(completeHeld()).isEqualTo(Held.BY_OWNER);
        assertThat(Long.parseLong(redis.run("TTL", redisKey()))).isBetween(3_000L, 3_600L);

        freshKey();
        assertThat(completeHeld()).isEqualTo(Held.BY_NOBODY);

        freshKey();
        claim(THEIRS);
        assertThat(completeHeld()).isEqualTo(Held.BY_ANOTHER);

        freshKey();
        claim(MINE);
        redis.run("CONFIG SET maxmemory 1");
        try {
            assertThat(completeHeld()).isEqualTo(Held.BY_OWNER);
        } finally {
            redis.run("CONFIG SET maxmemory 0");
        }
    }

    private Held completeHeld() {
        Held held = store.completeHeld(key, MINE, MY_RESULT, LONG).join();
        assertThat(read()).contains(MY_RESULT);
        return held;
    }

    @Test
    void everyRecordHasItsLifetime() {
        store.renew(key, MINE, Duration.ofHours(3)).join();
        assertThat(Long.parseLong(redis.run("TTL", redisKey()))).isBetween(7_201L, 10_800L);
        complete(MINE, MY_RESULT);
        assertThat(Long.parseLong(redis.run("TTL", redisKey()))).isBetween(3_000L, 3_600L);
    }

    @Test
    void largeResultIsStoredAsAnyOtherAndNotSentTwice() {
        byte[] bytes = new byte[300_000];
        new Random(1).nextBytes(bytes);
        StoredRecord large =
                new StoredRecord(KeyState.DONE, MINE.owner(), FINGERPRINT, null, new Result(Result.Kind.VALUE, bytes));
        claim(MINE);
        assertThat(complete(MINE, large)).isEqualTo(Held.BY_OWNER);
        assertThat(redis.run("STRLEN", redisKey())).isEqualTo(String.valueOf(large.encode().length));
        assertThat(claim(THEIRS)).contains(large);
        assertThat(read()).contains(large);

        redis.run("CONFIG RESETSTAT");
        assertThat(complete(MINE, large)).isEqualTo(Held.BY_OWNER);
        assertThat(redis.run("INFO stats")).containsPattern("total_net_input_bytes:\\d{1,4}\\b");

        freshKey();
        assertThat(complete(MINE, large)).isEqualTo(Held.BY_NOBODY);
        assertThat(read()).contains(large);
    }
}
