package dev.forge.idempotent.it.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.spring.core.RocketMQTemplate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.boot.SpringBootVersion;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

class SupportIT {

    @Test
    void runsOnTheBootLineOfItsModule() {
        assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("expected.boot.version"));
    }

    @ParameterizedTest
    @CsvSource({"MVC, http-nio-127.0.0.1", "WEBFLUX, reactor-http"})
    void applicationHasItsWebServerAndRedisAndNothingElse(Feature stack, String thread) {
        try (App app = App.of(ThreadController.class).with(stack).start()) {
            assertThat(app.http().get("/thread").send().json("$.name"))
                    .asString()
                    .startsWith(thread);
            assertThat(app.bean(StringRedisTemplate.class).opsForValue().increment("support:" + stack))
                    .isOne();
            assertThat(app.context().getBeanNamesForType(DataSource.class)).isEmpty();
        }
    }

    @Test
    void threadThatOutlivesATomcatStillFindsResources() throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        try {
            RouterFunction<ServerResponse> startsTheThread = RouterFunctions.route()
                    .GET("/start", request -> {
                        pool.execute(() -> {});
                        return ServerResponse.ok().build();
                    })
                    .build();
            try (App app =
                    App.of().with(Feature.MVC).bean("route", startsTheThread).start()) {
                assertThat(app.http().get("/start").send().status()).isEqualTo(200);
            }

            assertThat(pool.submit(() -> new ClassPathResource("templates/web-order.html").exists())
                            .get())
                    .isTrue();
        } finally {
            pool.shutdown();
        }
    }

    @Test
    void childApplicationCanBeFrozenAndStopped() {
        try (AppProcess app = App.of(ThreadController.class).with(Feature.MVC).spawn()) {
            app.pause();
            assertThatThrownBy(app.http().get("/thread").timeout(Duration.ofMillis(200))::send)
                    .hasCauseInstanceOf(HttpTimeoutException.class);
            app.resume();
            assertThat(app.http().get("/thread").send().status()).isEqualTo(200);
            app.terminate();
            assertThat(app.awaitExit()).isEqualTo(143);
        }
    }

    @ParameterizedTest
    @EnumSource(names = "MYSQL", mode = EnumSource.Mode.EXCLUDE)
    void applicationWritesToItsDatabase(Database database) {
        var properties = database.create();
        Database.jdbc(properties).execute("create table effect (id int primary key)");
        try (App app = App.of().with(Feature.JDBC).properties(properties).start()) {
            app.bean(JdbcTemplate.class).update("insert into effect values (7)");
        }
        assertThat(Database.jdbc(properties).queryForList("select id from effect", Integer.class))
                .containsExactly(7);
    }

    @Test
    void rabbitDeliversAMessage() {
        try (App app = App.of().with(Feature.RABBIT).start()) {
            RabbitTemplate rabbit = app.bean(RabbitTemplate.class);
            String queue = new RabbitAdmin(rabbit).declareQueue().getName();
            rabbit.convertAndSend(queue, "paid");
            assertThat(rabbit.receiveAndConvert(queue, 30_000)).isEqualTo("paid");
        }
    }

    @Test
    void kafkaDeliversAMessage() {
        try (App app = App.of()
                .with(Feature.KAFKA)
                .property("spring.kafka.consumer.auto-offset-reset", "earliest")
                .start()) {
            ((KafkaTemplate<?, ?>) app.bean(KafkaTemplate.class))
                    .send("support", null)
                    .join();
            ConsumerFactory<?, ?> consumers = app.bean(ConsumerFactory.class);
            try (var consumer = consumers.createConsumer("support", "")) {
                consumer.subscribe(List.of("support"));
                assertThat(consumer.poll(Duration.ofMinutes(1))).hasSize(1);
            }
        }
    }

    @Test
    void rocketMqDeliversAMessage() throws Exception {
        try (App app = App.of()
                .with(Feature.ROCKETMQ)
                .property("rocketmq.producer.group", "support")
                .start()) {
            app.bean(RocketMQTemplate.class).syncSend("support", "paid", 30_000);
            BlockingQueue<MessageExt> received = new LinkedBlockingQueue<>();
            DefaultMQPushConsumer consumer = new DefaultMQPushConsumer("support");
            consumer.setNamesrvAddr(Servers.rocketMq());
            consumer.subscribe("support", "*");
            consumer.registerMessageListener((MessageListenerConcurrently) (messages, context) -> {
                received.addAll(messages);
                return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
            });
            consumer.start();
            try {
                assertThat(received.poll(1, TimeUnit.MINUTES).getBody())
                        .asString()
                        .isEqualTo("paid");
            } finally {
                consumer.shutdown();
            }
        }
    }
}
