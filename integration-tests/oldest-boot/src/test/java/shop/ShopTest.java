package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.MultipartBodyBuilder;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Takes each kind of guarded method through a first call, a duplicate and a failure. */
class ShopTest {

    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static ConfigurableApplicationContext mvc;
    private static ConfigurableApplicationContext webFlux;
    private static Shop.Payments payments;

    @BeforeAll
    static void start() {
        assertThat(SpringBootVersion.getVersion()).startsWith("3.2.");
        Awaitility.setDefaultTimeout(PATIENCE);
        mvc = new SpringApplicationBuilder(Shop.OnMvc.class).run();
        webFlux = new SpringApplicationBuilder(Shop.OnWebFlux.class)
                .web(WebApplicationType.REACTIVE)
                .run();
        payments = mvc.getBean(Shop.Payments.class);
    }

    @AfterAll
    static void stop() {
        webFlux.close();
        mvc.close();
    }

    @Test
    void service() {
        assertThatThrownBy(() -> payments.pay("flaky service")).hasMessage("declined");

        assertThat(payments.pay("flaky service")).isEqualTo(2);
        assertThat(payments.pay("flaky service")).isEqualTo(2);
    }

    @Test
    void ledgerAnswersWhatRedisHasLost() {
        assertThatThrownBy(() -> payments.book("flaky ledger")).hasMessage("declined");
        assertThat(payments.book("flaky ledger")).isEqualTo(2);

        await().until(() ->
                mvc.getBean(IdempotentTemplate.class).forget(IdempotentOptions.named("book"), "flaky ledger"));

        assertThat(payments.book("flaky ledger")).isEqualTo(2);
    }

    @Test
    void nestedRollbackFreesOnlyTheCallsInsideIt() {
        TransactionTemplate nested = new TransactionTemplate(mvc.getBean(PlatformTransactionManager.class));
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

        nested.executeWithoutResult(outer -> {
            payments.pay("before");
            nested.executeWithoutResult(inner -> {
                payments.pay("inside");
                inner.setRollbackOnly();
            });
            nested.executeWithoutResult(inner -> payments.pay("after"));
        });

        assertThat(payments.pay("before")).isEqualTo(1);
        assertThat(payments.pay("after")).isEqualTo(1);
        assertThat(payments.pay("inside")).isEqualTo(2);
    }

    @Test
    void callAfterASavepointSetByHandIsNotTakenForDone() {
        new TransactionTemplate(mvc.getBean(PlatformTransactionManager.class)).executeWithoutResult(transaction -> {
            payments.pay("kept");
            Object savepoint = transaction.createSavepoint();
            payments.pay("undone");
            payments.book("undone in the ledger");
            transaction.rollbackToSavepoint(savepoint);
        });

        assertThat(payments.pay("kept")).isEqualTo(1);
        assertThatThrownBy(() -> payments.pay("undone")).isInstanceOf(IdempotentException.OutcomeUnknown.class);
        assertThat(payments.book("undone in the ledger")).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"mvc,/plain", "mvc,/mono", "mvc,/callable", "webFlux,/plain", "webFlux,/mono"})
    void handler(String stack, String path) {
        WebTestClient client = client(stack.equals("mvc") ? mvc : webFlux);
        var clicked = client.post().uri(path).bodyValue("click " + stack + path);
        var retried = client.post().uri(path).header("Idempotency-Key", stack).bodyValue("flaky " + stack + path);

        clicked.exchange().expectBody(String.class).isEqualTo("run 1");
        clicked.exchange()
                .expectStatus()
                .isEqualTo(409)
                .expectBody()
                .jsonPath("$.status")
                .isEqualTo(409);
        retried.exchange().expectStatus().is5xxServerError();
        retried.exchange().expectBody(String.class).isEqualTo("run 2");
        retried.exchange()
                .expectHeader()
                .valueEquals("Idempotent-Replayed", "true")
                .expectBody(String.class)
                .isEqualTo("run 2");
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 300_000}) // In memory, and in a file.
    void uploadCountsByItsContent(int size) {
        byte[] other = new byte[size];
        other[size - 1] = 1;

        upload(new byte[size]).expectBody(Integer.class).isEqualTo(size);
        upload(new byte[size]).expectStatus().isEqualTo(409);
        upload(other).expectBody(Integer.class).isEqualTo(size);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plainJob", "reactiveJob"})
    void jobRunsOnOneInstanceAndGoesOnAfterAFailure(String job) {
        long before = Runs.of("flaky " + job);
        Runs.DUPLICATES.removeIf(job::equals);

        await().until(() -> Runs.of("flaky " + job) >= before + 2 && Runs.DUPLICATES.contains(job));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "manual-"})
    @SuppressWarnings("unchecked")
    void kafkaListener(String kind) {
        KafkaTemplate<String, String> kafka = mvc.getBean(KafkaTemplate.class);
        assertDelivers(
                kind + "kafka", no -> kafka.send(kind + destination(), no).join());
    }

    @Test
    void rabbitListener() {
        assertDelivers("rabbit", no -> mvc.getBean(RabbitTemplate.class).convertAndSend(destination(), no));
    }

    @Test
    void endpointOnlyReads() {
        client(mvc).get().uri("/actuator/idempotent").exchange().expectStatus().isOk();
        client(mvc)
                .post()
                .uri("/actuator/idempotent")
                .bodyValue(Map.of("enabled", true))
                .exchange()
                .expectStatus()
                .isBadRequest();
        client(mvc)
                .delete()
                .uri("/actuator/idempotent/" + "A".repeat(22))
                .exchange()
                .expectStatus()
                .isBadRequest();
    }

    private static void assertDelivers(String broker, Consumer<String> send) {
        List.of(broker, broker, "flaky " + broker, "flaky " + broker, "last " + broker)
                .forEach(send);

        await().until(() -> Runs.of("last " + broker) == 1 && Runs.of("flaky " + broker) >= 2);

        assertThat(Runs.of(broker)).isEqualTo(1);
        assertThat(Runs.of("flaky " + broker)).isEqualTo(2);
    }

    private static String destination() {
        return mvc.getEnvironment().getRequiredProperty("run");
    }

    private static WebTestClient.ResponseSpec upload(byte[] content) {
        MultipartBodyBuilder form = new MultipartBodyBuilder();
        form.part("file", content).filename("scan.bin");
        return client(webFlux).post().uri("/uploads").bodyValue(form.build()).exchange();
    }

    private static WebTestClient client(ConfigurableApplicationContext instance) {
        return WebTestClient.bindToServer()
                .baseUrl("http://127.0.0.1:" + instance.getEnvironment().getProperty("local.server.port"))
                .responseTimeout(PATIENCE)
                .build();
    }
}
