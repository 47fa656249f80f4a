package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.AppProcess;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Feature;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.transaction.annotation.Transactional;

/** Listeners with {@code ledger = true}, whose effect is a row in a table that has no unique index. */
class KafkaLedgerIT extends BrokerTest<KafkaBroker> {

    private static final int EVENTS = Integer.getInteger("idempotent.test.events", 1_500);
    private static final int KILLS = Integer.getInteger("idempotent.test.kills", 1);
    private static final int PARTITIONS = 4;

    private final Map<String, Object> database = Database.POSTGRESQL.create();
    private final JdbcTemplate jdbc = Database.jdbc(database);

    KafkaLedgerIT() {
        super(new KafkaBroker(), List.of("manual", "request", "answers"), Manual.class);
        jdbc.execute("create table effect (event text)");
    }

    @Override
    App.Builder application(Class<?>... sources) {
        return super.application(sources)
                .with(Feature.JDBC)
                .properties(database)
                .property("idempotent.ledger.initialize-schema", "always")
                .property("idempotent.lease", "2s")
                .property("spring.kafka.listener.ack-mode", "manual");
    }

    @Test
    void ledgerAloneAcknowledgesADuplicateAndRefusesAConflict() {
        send("manual", text);
        assertConsumed("manual", text, 1);
        emptyRedis();
        send("manual", text + "0", text);
        probe.awaitDeadLetter(text + "0");
        assertConsumed("manual", text, 1);
    }

    @Test
    void ledgerAloneSendsAReplyThatIsAMessageAgain() {
        send("request", text);
        assertConsumed("request", text, 1);
        emptyRedis();
        send("request", text);

        Probe.soon().until(() -> broker.read(queue("answers")).size() == 2);
        assertThat(broker.read(queue("answers")).stream()
                        .map(answer -> answer.value() + KafkaBroker.header(answer, "run"))
                        .distinct())
                .hasSize(1);
        assertThat(probe.runs(text)).isOne();
    }

    private void emptyRedis() {
        Engine engine = app.bean(Engine.class);
        Probe.soon().until(() -> engine.running() + engine.unconfirmed() == 0);
        try (RedisConnection connection = app.bean(RedisConnectionFactory.class).getConnection()) {
            connection.serverCommands().flushAll();
        }
        // Or the instance would answer from what it remembers.
        engine.clear();
    }

    @Test
    @EnabledIf("dev.forge.idempotent.it.messaging.ListenerContract#isBoot4")
    void everyEffectHappensOnceThroughResendsKillsAndRebalances() {
        String topic = queue("events");
        broker.create(topic, PARTITIONS);
        App.Builder consumer =
                application(Effects.class, Probe.class).property("spring.kafka.listener.ack-mode", "batch");
        List<AppProcess> consumers = new ArrayList<>();
        Random random = new Random(5);
        int share = EVENTS / KILLS;
        try {
            consumers.add(consumer.spawn());
            consumers.add(consumer.spawn());
            for (int round = 0; round < KILLS; round++) {
                int from = round * share;
                List<ProducerRecord<String, String>> records = new ArrayList<>();
                for (int event = from; event < from + share; event++) {
                    // A re-sent event lands on any partition, so both consumers can have it at once.
                    for (int copy = 0; copy < (event % 5 == 0 ? 2 : 1); copy++) {
                        records.add(new ProducerRecord<>(topic, random.nextInt(PARTITIONS), null, event + ":10"));
                    }
                }
                broker.send(records);
                patiently().until(() -> count("*") >= from + share / 5);
                consumers.remove(0).kill();
                consumers.add(consumer.spawn());
            }
            patiently().until(() -> IntStream.range(0, PARTITIONS).allMatch(number -> broker.lag(topic, number) == 0));
        } finally {
            consumers.forEach(AppProcess::kill);
        }
        assertThat(count("distinct event")).isEqualTo(share * KILLS);
        assertThat(count("*")).isEqualTo(share * KILLS);
    }

    private int count(String what) {
        return jdbc.queryForObject("select count(" + what + ") from effect", Integer.class);
    }

    private static ConditionFactory patiently() {
        return await().atMost(Duration.ofMinutes(10)).pollInterval(Duration.ofMillis(200));
    }

    static class Manual {
        @Autowired
        Probe probe;

        @Transactional
        @Idempotent(key = Probe.KEY, ledger = true)
        @KafkaListener(id = "${q}-manual", topics = "${q}-manual")
        void on(String text, Acknowledgment ack) {
            probe.run(text);
            ack.acknowledge();
        }

        @Transactional
        @Idempotent(key = Probe.KEY, ledger = true)
        @KafkaListener(id = "${q}-request", topics = "${q}-request")
        @SendTo("${q}-answers")
        Message<String> answer(String text, Acknowledgment ack) {
            on(text, ack);
            return MessageBuilder.withPayload(text)
                    .setHeader("run", Probe.unique())
                    .build();
        }
    }

    static class Effects {
        @Autowired
        JdbcTemplate jdbc;

        @Transactional
        @Idempotent(key = Probe.KEY, ledger = true)
        @KafkaListener(id = "${q}-events", topics = "${q}-events")
        void on(String text) {
            jdbc.update("insert into effect values (?)", text);
        }
    }
}
