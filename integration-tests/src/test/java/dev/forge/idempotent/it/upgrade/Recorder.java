package dev.forge.idempotent.it.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.test.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.amqp.core.MessageBuilder;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.core.KafkaTemplate;
import redis.clients.jedis.Jedis;

/**
 * Writes one release's files under {@code upgrade/} in the test resources. It is run by hand, with that folder and the
 * release as its arguments, and with that release's jars and test support on the class path.
 */
final class Recorder {

    static final int AMOUNT = 10;
    static final List<String> RELEASES = List.of("0.1", "0.2");

    private Recorder() {}

    public static void main(String[] arguments) throws IOException {
        for (Feature stack : List.of(Feature.MVC, Feature.WEBFLUX)) {
            Files.write(Path.of(arguments[0], arguments[1], stack + ".txt"), record(arguments[1], stack));
        }
        System.exit(0);
    }

    static App.Builder bank(Feature stack) {
        // Any application that stops would dispose of Netty's global loops.
        ReactorResourceFactory loops = new ReactorResourceFactory();
        loops.setUseGlobalResources(false);
        loops.setShutdownQuietPeriod(Duration.ZERO);
        App.Builder bank = stack == Feature.MVC
                ? App.of(
                                Bank.Front.class,
                                Bank.Service.class,
                                Bank.Background.class,
                                Bank.Listeners.class,
                                Bank.Consumers.class,
                                Bank.Reversing.class)
                        .with(Feature.RABBIT, Feature.KAFKA)
                        // Release 0.1 had no encryption, and ignored this.
                        .property(
                                "idempotent.encryption.keys",
                                Base64.getEncoder().encodeToString(new byte[32]))
                : App.of(Bank.Front.class, Bank.Service.class, Bank.Background.class)
                        .bean("loops", loops);
        return bank.with(stack)
                .database(Database.POSTGRESQL)
                .bean("runs", new Bank.Runs())
                .property("spring.application.name", "bank")
                .property("server.shutdown", "immediate")
                .property("idempotent.redis.timeout", "50s")
                .property("idempotent.ledger.initialize-schema", "always")
                .property("idempotent.token.endpoint.enabled", true);
    }

    /** The name is in application.properties. */
    static App.Builder bankWithNoName() {
        return App.of(Bank.Service.class)
                .bean("runs", new Bank.Runs())
                .property("spring.config.name", "none")
                .database(Database.H2);
    }

    /** Sends a message through each broker, and returns when the ones behind them have been handled. */
    @SuppressWarnings("unchecked")
    static void sendMessages(App app) {
        app.bean(Bank.Runs.class).all.clear();
        for (String text : List.of("rabbit", "after rabbit")) {
            app.bean(RabbitTemplate.class)
                    .send(
                            Bank.Listeners.NAME,
                            MessageBuilder.withBody(text.getBytes(UTF_8))
                                    .setContentType("text/plain")
                                    .setMessageId(text.equals("rabbit") ? "first" : "new " + Instant.now())
                                    .build());
        }
        // The topic is new, so a record has the same offset each time. Its timestamp is part of its id too.
        KafkaTemplate<String, String> kafka = app.bean(KafkaTemplate.class);
        kafka.send(Bank.Listeners.NAME, 0, 1_700_000_000_000L, null, "kafka").join();
        kafka.send(Bank.Listeners.NAME, "after kafka").join();
        await().atMost(Duration.ofMinutes(2))
                .until(() -> app.bean(Bank.Runs.class).all.containsAll(List.of("after rabbit", "after kafka")));
    }

    private static List<String> record(String release, Feature stack) {
        List<String> lines = new ArrayList<>();
        Base64.Encoder base64 = Base64.getEncoder();
        try (RedisServer redis = RedisServer.start();
                App app = bank(stack).redis(redis).start();
                Jedis jedis = new Jedis(redis.host(), redis.port())) {
            if (stack == Feature.MVC) {
                // The test sends them once for each release, so Kafka's offsets go on.
                RELEASES.forEach(each -> sendMessages(app));
            }
            Sample.Attempt first = new Sample.Attempt(app, new TreeMap<>());
            Sample.of(release, stack)
                    .forEach(sample -> lines.add("answer " + sample + " " + sample.send(first, AMOUNT)));
            first.token("unspent");
            first.token("unspent-odd-tenant");
            try (App nameless = bankWithNoName().redis(redis).start()) {
                Sample.Attempt own = new Sample.Attempt(nameless, Map.of());
                lines.add("answer nameless " + Sample.named("template").send(own, AMOUNT));
            }
            // A PUT kept its own key for a second, after which only its resource's record was left.
            await().until(() -> jedis.keys("*").stream().allMatch(key -> jedis.ttl(key) > 5));
            first.tokens().forEach((name, token) -> lines.add("token " + name + " " + token));
            lines.add("time now " + Instant.now());
            jedis.keys("*").stream()
                    .sorted()
                    .forEach(key ->
                            lines.add("redis " + key + " " + base64.encodeToString(jedis.get(key.getBytes(UTF_8)))));
            lines.addAll(app.bean(JdbcTemplate.class)
                    .query(
                            "select id, outcome from idempotent_ledger order by id",
                            (row, number) -> "row " + row.getString(1) + " " + base64.encodeToString(row.getBytes(2))));
        }
        return lines;
    }
}
