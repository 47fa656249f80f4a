package dev.forge.idempotent.it.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.OnUnavailable;
import dev.forge.idempotent.ResultCodec;
import dev.forge.idempotent.codec.BinaryResultCodec;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Http.Response;
import dev.forge.idempotent.test.RedisServer;
import java.lang.reflect.Type;
import java.util.Base64;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** What a request leaves in Redis and in the log, and what it gets without Redis. */
@ExtendWith(OutputCaptureExtension.class)
class StoreIT extends WebTest {

    @RestController
    static class Cards {
        @Idempotent(onUnavailable = OnUnavailable.FAIL)
        @PostMapping("/cards")
        public String issue() {
            return "card-number";
        }
    }

    static class Scrambling implements ResultCodec {
        private final ResultCodec plain = new BinaryResultCodec(1024);

        @Override
        public byte[] encode(Object value, Type type) {
            return Base64.getEncoder().encode(plain.encode(value, type));
        }

        @Override
        public Object decode(byte[] bytes, Type type) {
            return plain.decode(Base64.getDecoder().decode(bytes), type);
        }
    }

    @AfterEach
    void quietLog() {
        LoggingSystem.get(getClass().getClassLoader()).setLogLevel("dev.forge", null);
    }

    @OnBothStacks
    void responsePassesTheCodecKeysStayOutOfTheLogAndAnOutageIs503(Stack stack, CapturedOutput log) {
        try (RedisServer redis = RedisServer.start();
                App app = stack.of(Cards.class, Scrambling.class)
                        .redis(redis)
                        .property("logging.level.dev.forge", "DEBUG")
                        .start()) {
            assertReplays(
                    keyed(app.http(), "/cards").send(),
                    keyed(app.http(), "/cards").send());
            try (RedisConnection stored = app.bean(RedisConnectionFactory.class).getConnection()) {
                byte[] record = stored.stringCommands().get(stored.keyCommands().randomKey());
                assertThat(new String(record, ISO_8859_1)).doesNotContain("card-number");
            }

            assertProblem(app.http().post("/cards").header(KEY, '"' + key).send(), 400, "key_invalid");
            assertThat(log.getAll()).contains("Cards.issue").doesNotContain(key);

            redis.stop();
            Response refused = app.http().post("/cards").header(KEY, "another").send();
            assertProblem(refused, 503, "store_unavailable");
            assertThat(refused.header("Retry-After")).isEqualTo("1");
        }
    }
}
