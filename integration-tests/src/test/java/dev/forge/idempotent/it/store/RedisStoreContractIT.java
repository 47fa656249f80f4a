package dev.forge.idempotent.it.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Driver;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class RedisStoreContractIT extends SingleServerContract {

    @Override
    Driver driver() {
        return Driver.LETTUCE;
    }

    @Test
    void firstCallIsTwoCommandsAndDuplicateOneWithPlainSetWhereItExists() throws IOException {
        String claim = isAtLeast("redis", 7, 0) ? "SET" : "EVALSHA";

        // An instance of its own, since one that has seen a large result claims by script.
        try (App fresh = App.of()
                .redis(redis.server())
                .property("idempotent.redis.timeout", "10s")
                .start()) {
            pay(fresh, Mode.REPLAY, "teaches the store what the server has");
            App.awaitCompletions();

            assertThat(redis.commandsOf(() -> pay(fresh, Mode.REPLAY, key.toString())))
                    .containsExactly(claim, "SET");
            assertThat(redis.commandsOf(() -> pay(fresh, Mode.REPLAY, key.toString())))
                    .containsExactly(claim);
        }
    }

    @Test
    void recordWithNoResultTakesAtMost150Bytes() {
        redis.run("FLUSHALL");
        claim(MINE);
        complete(MINE, new StoredRecord(KeyState.DONE, MINE.owner(), FINGERPRINT, null, Result.NONE));
        pay(app, Mode.REJECT, "a key of any length ".repeat(20));
        App.awaitCompletions();

        assertThat(redis.list("KEYS *"))
                .hasSize(2)
                .allSatisfy(name -> assertThat(Integer.parseInt(redis.run("MEMORY USAGE", name)))
                        .isLessThanOrEqualTo(150));
    }

    private static void pay(App app, Mode mode, String order) {
        app.bean(IdempotentTemplate.class)
                .execute(
                        IdempotentOptions.named("pay").withMode(mode).withLease(LONG),
                        order,
                        100,
                        String.class,
                        () -> "paid");
    }

    private boolean isAtLeast(String product, int major, int minor) {
        Matcher version = Pattern.compile(product + "_version:(\\d+)\\.(\\d+)").matcher(redis.run("INFO server"));
        return version.find()
                && Integer.parseInt(version.group(1)) * 100 + Integer.parseInt(version.group(2)) >= major * 100 + minor;
    }
}
