package dev.forge.idempotent.it.rpc;

import static dev.forge.idempotent.it.rpc.Journal.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.rpc.feign.IdempotentFeign;
import feign.Feign;
import feign.FeignException;
import feign.RequestInterceptor;
import feign.RequestLine;
import feign.Retryer;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.server.ResponseStatusException;

/** Feign clients and a RestClient, which reach a real server over a link that can lose a response. */
class FeignIT {
    /** The keys of each request that reached the server. */
    private static final List<List<String>> SENT = new CopyOnWriteArrayList<>();

    private static App server;
    private static TcpProxy link;
    private static App client;

    private final Bank bank = client.bean(Bank.class);
    private final String key = UUID.randomUUID().toString();

    @BeforeAll
    static void start() {
        server = KeySpy.serve(BankController.class, SENT::add);
        link = new TcpProxy(server.port());
        client = App.of(Clients.class, Billing.class)
                .with(Feature.FEIGN)
                .property("idempotent.redis.timeout", "10s")
                .property("bank.url", url())
                .start();
    }

    @AfterAll
    static void stop() {
        client.close();
        link.close();
        server.close();
    }

    @BeforeEach
    void reset() {
        Journal.reset();
        SENT.clear();
    }

    @Test
    void callWhoseFirstResponseIsLostRunsOnce() {
        CompletableFuture<Void> lost = link.cutBeforeReply(request -> request.startsWith("POST"), false);

        assertThat(bank.debit("a", "5")).isEqualTo("a #1");

        assertThat(lost).isDone();
        assertThat(SENT.get(0)).singleElement().matches(sent -> sent.matches("\"feign-[-0-9a-f]{36}\""));
        assertThat(SENT).containsExactly(SENT.get(0), SENT.get(0));
        assertThat(Journal.effects()).containsExactly("a");
    }

    @Test
    void retriedMethodKeepsTheKeyOfItsCall() {
        Billing billing = client.bean(Billing.class);
        AtomicInteger attempts = new AtomicInteger();

        assertThat(billing.debitAndFailOnce(bank, attempts)).isEqualTo("a #1");
        assertThat(billing.debitAndFailOnce(bank, attempts)).isEqualTo("a #2");
        assertThat(SENT).hasSize(3);
    }

    @Test
    void soDoesOneWhoseClientIsBehindACircuitBreaker() {
        List<Thread> senders = new CopyOnWriteArrayList<>();
        try (App breaking = App.of(Clients.class, Billing.class)
                .with(Feature.FEIGN, Feature.RESILIENCE4J)
                .property("spring.cloud.openfeign.circuitbreaker.enabled", true)
                .property("resilience4j.timelimiter.configs.default.timeout-duration", "1m")
                .property("bank.url", url())
                .bean("senders", (RequestInterceptor) request -> senders.add(Thread.currentThread()))
                .start()) {
            Bank behind = breaking.bean(Bank.class);
            AtomicInteger attempts = new AtomicInteger();

            assertThat(breaking.bean(Billing.class).debitAndFailOnce(behind, attempts))
                    .isEqualTo("a #1");
            assertThat(breaking.bean(Billing.class).debitAndFailOnce(behind, attempts))
                    .isEqualTo("a #2");
            assertThat(senders).hasSize(3).doesNotContain(Thread.currentThread());
            assertThat(behind.equals(breaking.bean(Bank.class))).isTrue();
        }
    }

    @Test
    void twoDeliberateEqualCallsRunTwice() {
        assertThat(List.of(bank.debit("a", "5"), bank.debit("a", "5"))).containsExactly("a #1", "a #2");
    }

    @Test
    void callersKeyIsKeptAndItsReuseWithOtherArgumentsIsNotRetried() {
        assertThat(bank.debit(key, "a", "5")).isEqualTo(bank.debit(key, "a", "5"));

        assertRefused("conflict", () -> bank.debit(key, "a", "6"));
        assertThat(SENT).hasSize(3).containsOnly(List.of(key));
    }

    @Test
    void keyInTheAlternateHeaderGetsNoOtherBesideIt() {
        Plain intercepted = plain().requestInterceptor(request -> request.header("x-idempotency-key", key + "-b"))
                .target(Plain.class, url());
        CompletableFuture<Void> lost = link.cutBeforeReply(request -> request.startsWith("POST"), false);

        assertThat(intercepted.debit("5")).isEqualTo("b #1");
        assertThat(bank.debitWithAlternate(key, "a", "5")).isEqualTo(bank.debitWithAlternate(key, "a", "5"));

        assertThat(lost).isDone();
        assertThat(SENT).hasSizeGreaterThanOrEqualTo(4).containsOnly(List.of());
        assertThat(Journal.effects()).hasSize(2);
    }

    @Test
    void malformedKeyIsNeverSent() {
        assertRefused("key_invalid", () -> bank.debit("订单1", "a", "5"));
        assertRefused("key_invalid", () -> bank.debit("k".repeat(256), "a", "5"));

        assertThat(SENT).isEmpty();
    }

    @Test
    void clientThatDidNotAskSendsNoKey() {
        assertThatThrownBy(() -> client.bean(Stranger.class).debit("a", "5"))
                .isInstanceOf(FeignException.BadRequest.class)
                .hasMessageContaining("400");

        assertThat(SENT).containsExactly(List.of());
    }

    @Test
    void callInProgressIsRetriedUntilTheRetryerGivesUp() {
        CompletableFuture<Void> refused = new CompletableFuture<>();
        Journal.doing(refused::join);
        Plain plain = plain().target(Plain.class, url());
        CompletableFuture<?> first = CompletableFuture.runAsync(plain::close);
        try {
            Journal.waitUntil(() -> !Journal.effects().isEmpty());

            assertRefused("in_progress", plain::close);
            assertThat(SENT).hasSize(4);
        } finally {
            refused.complete(null);
            first.join();
        }
    }

    @Test
    void keyFromAnInterceptorIsKeptOnEachAttemptAndOtherErrorsReachTheOwnDecoder() {
        Plain plain = plain().requestInterceptor(template -> template.header("Idempotency-Key", key))
                .errorDecoder((method, response) -> new IllegalStateException(
                        FeignException.errorStatus(method, response).contentUTF8()))
                .target(Plain.class, url());
        CompletableFuture<Void> lost = link.cutBeforeReply(request -> request.startsWith("POST"), false);

        assertThatThrownBy(plain::overdraw)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("no_funds");

        assertThat(lost).isDone();
        assertThat(SENT).containsExactly(List.of(key), List.of(key));
    }

    @Test
    void retriedParentDebitsEachAccountOnceThroughRestClient() {
        Billing billing = client.bean(Billing.class);
        Set<String> payers = new TreeSet<>(Set.of("a", "b"));
        Journal.doing(() -> Journal.doing(() -> {
            Journal.doing(() -> {});
            throw new ResponseStatusException(HttpStatus.BAD_GATEWAY);
        }));
        assertThatThrownBy(() -> billing.split(key, payers)).hasMessageContaining("502");

        assertThat(billing.split(key, payers)).containsExactly("a #1", "b #3");
        assertThat(billing.split("another " + key, Set.of("a"))).containsExactly("a #4");
    }

    private static Feign.Builder plain() {
        IdempotentFeign idempotent = new IdempotentFeign();
        return Feign.builder()
                .requestInterceptor(idempotent)
                .addCapability(idempotent)
                .retryer(Retrying.thrice());
    }

    private static String url() {
        return "http://127.0.0.1:" + link.port();
    }

    /** The server and its clients share this, annotation and all. */
    interface BankApi {
        @Idempotent(source = KeySource.HEADER)
        @PostMapping("/accounts/{account}/debits")
        String debit(@PathVariable String account, @RequestBody String cents);
    }

    @FeignClient(
            name = "bank",
            url = "${bank.url}",
            configuration = {IdempotentFeign.class, Retrying.class})
    interface Bank extends BankApi {
        @PostMapping("/accounts/{account}/debits")
        String debitWithAlternate(
                @RequestHeader("X-Idempotency-Key") String key,
                @PathVariable String account,
                @RequestBody String cents);

        @PostMapping("/accounts/{account}/debits")
        String debit(
                @RequestHeader("Idempotency-Key") String key, @PathVariable String account, @RequestBody String cents);
    }

    @FeignClient(name = "stranger", url = "${bank.url}")
    interface Stranger extends BankApi {}

    interface Plain {
        @RequestLine("POST /accounts/b/debits")
        @feign.Headers("Content-Type: text/plain")
        String debit(String cents);

        @RequestLine("POST /books/close")
        void close();

        @RequestLine("POST /overdraft")
        void overdraw();
    }

    static class Retrying {
        @Bean
        @SuppressWarnings("deprecation") // Its successor is not in the older Feign.
        static Retryer thrice() {
            return new Retryer.Default(10, 10, 3);
        }
    }

    @EnableRetry
    @EnableFeignClients(clients = {Bank.class, Stranger.class})
    static class Clients {}

    @RestController
    static class BankController implements BankApi {
        @Override
        public String debit(String account, String cents) {
            return Journal.run(account);
        }

        @Idempotent(key = "'books'", mode = Mode.EXCLUSIVE)
        @PostMapping("/books/close")
        void close() {
            Journal.run("close");
        }

        @PostMapping("/overdraft")
        ProblemDetail overdraw() {
            ProblemDetail problem = ProblemDetail.forStatus(HttpStatus.CONFLICT);
            problem.setProperty("code", "no_funds");
            return problem;
        }
    }

    static class Billing {
        private final RestClient bank;

        Billing(@Value("${bank.url}") String url) {
            bank = RestClient.create(url);
        }

        @Retryable(backoff = @Backoff(delay = 1))
        public String debitAndFailOnce(Bank feign, AtomicInteger attempts) {
            String receipt = feign.debit("a", "5");
            Assert.state(attempts.getAndIncrement() > 0, "The first attempt fails at its end.");
            return receipt;
        }

        @Idempotent(key = "#billNo", mode = Mode.REPLAY)
        public List<String> split(String billNo, Set<String> payers) {
            return payers.stream()
                    .map(payer -> bank.post()
                            .uri("/accounts/{account}/debits", payer)
                            .header("Idempotency-Key", IdempotentContext.childKey("debit " + payer))
                            .body("500")
                            .retrieve()
                            .body(String.class))
                    .toList();
        }
    }
}
