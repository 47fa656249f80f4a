package dev.forge.idempotent.it.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Servers;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** Release 0.2 left a field out of the hash if only {@code toString} assigned it. */
class DefaultedFieldIT {

    /** What that release stored for one call of each method. */
    private static final Map<String, String> RECORDS = Map.of(
            "idempotent:defaulted:rxFXpVMoblurWr-sReDzjg",
            "AQESXsDWHuRi1i945wM/wS+mOQKclyuJTRbWARAIcGFpZCBhbm6ROVN6",
            "idempotent:defaulted:Zfup1v3ARZGWx7VptV6XKA",
            "AQEAXsDWHuRi1i4=");

    static class Transfer {
        public String payee;

        @Override
        public String toString() {
            if (payee == null) {
                payee = "nobody";
            }
            return payee;
        }
    }

    static class Payments {
        static final AtomicInteger RUNS = new AtomicInteger();

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        public String byNumber(String no, Transfer transfer) {
            RUNS.incrementAndGet();
            return "paid " + transfer;
        }

        @Idempotent
        public void bare(Transfer transfer) {
            RUNS.incrementAndGet();
        }
    }

    @Test
    void recordWithSuchAnArgumentStillStopsItsDuplicate() {
        Transfer transfer = new Transfer();
        transfer.payee = "ann";
        try (App app = App.of(Payments.class)
                        .property("spring.application.name", "defaulted")
                        .start();
                Jedis redis = new Jedis(Servers.redis().host(), Servers.redis().port())) {
            RECORDS.forEach((key, record) ->
                    redis.setex(key.getBytes(UTF_8), 600, Base64.getDecoder().decode(record)));
            Payments payments = app.bean(Payments.class);

            assertThat(payments.byNumber("7", transfer)).isEqualTo("paid ann");
            assertThatThrownBy(() -> payments.bare(transfer)).isInstanceOf(IdempotentException.Duplicate.class);
            assertThat(Payments.RUNS).hasValue(0);
        }
    }
}
