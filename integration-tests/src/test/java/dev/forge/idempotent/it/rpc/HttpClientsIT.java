package dev.forge.idempotent.it.rpc;

import static dev.forge.idempotent.it.rpc.Journal.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.rpc.http.IdempotentHttp;
import java.lang.annotation.Annotation;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Modifier;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.description.annotation.AnnotationDescription;
import net.bytebuddy.dynamic.DynamicType;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.reactive.function.client.support.WebClientAdapter;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

/** Spring's HTTP clients, which reach a real server over a link that can lose a response. */
class HttpClientsIT {
    private static final List<String> SENT = new CopyOnWriteArrayList<>();

    private static App server;
    private static TcpProxy link;
    private static App client;

    private final RestClient rest = client.bean(RestClient.class);
    private final WebClient web = client.bean(WebClient.class);
    private final Payments payments = client.bean(Payments.class);
    private final String key = UUID.randomUUID().toString();

    @BeforeAll
    static void start() {
        server = KeySpy.serve(BankController.class, keys -> SENT.add(KeySpy.text(keys)));
        link = new TcpProxy(server.port());
        client = App.of(Clients.class, Payments.class, Checkout.class)
                .with(Feature.RESILIENCE4J)
                .property("resilience4j.retry.instances.bank.wait-duration", "1ms")
                .property("bank.url", url(link))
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

    static Stream<Named<Supplier<String>>> retriedCalls() {
        Payments payments = client.bean(Payments.class);
        Bank bank = client.bean(Bank.class);
        ReactiveBank reactive = client.bean(ReactiveBank.class);
        WebClient web = client.bean(WebClient.class);
        return Stream.of(
                Named.of("spring-retry on an interface", () -> bank.debit("a", "5")),
                Named.of("Resilience4j on an interface", () -> bank.resilient("a", "5")),
                Named.of("Resilience4j on an interface of WebClient", () -> reactive.blocking("a", "5")),
                Named.of(
                        "retryWhen on an interface",
                        () -> reactive.debit("a", "5").retry(2).block()),
                Named.of(
                        "retryWhen",
                        () -> debit(web, "a").retryWhen(Retry.max(2)).block()),
                Named.of("spring-retry on a service", () -> payments.pay("a")),
                Named.of(
                        "spring-retry behind @Async",
                        () -> payments.payLater("a").join()),
                Named.of(
                        "Resilience4j on a stage",
                        () -> payments.payInStage("a").toCompletableFuture().join()),
                Named.of(
                        "RestClient in a callable",
                        () -> payments.payInCallable("a").retry(2).block()),
                Named.of(
                        "RestClient in a callable on a scheduler",
                        () -> payments.payOffTheLoop("a").retry(2).block()),
                Named.of("WebClient after a delay, in a method that blocks", () -> payments.payAfterDelay("a")),
                Named.of("RestClient on an executor of Spring's", () -> payments.payOnExecutor("a")),
                Named.of(
                        "resubscription to a service",
                        () -> payments.payLazily("a").retry(2).block()));
    }

    @ParameterizedTest
    @MethodSource("retriedCalls")
    void callWhoseResponseIsLostRunsOnceAndTheNextEqualCallRunsToo(Supplier<String> call) {
        assertRetriedOnce(call);

        assertThat(SENT).hasSize(3).allMatch(sent -> sent.matches("\"[-0-9a-f]{36}\""));
    }

    private static void assertRetriedOnce(Supplier<String> call) {
        CompletableFuture<Void> lost = link.cutBeforeReply(request -> request.startsWith("POST"), false);

        assertThat(call.get()).isEqualTo("a #1");
        assertThat(lost).isDone();
        assertThat(call.get()).isEqualTo("a #2");
    }

    /** These tests also compile on Boot 3, which lacks the annotation, so it is put on subtypes at run time. */
    @Test
    void retryOfSpringFramework7KeepsTheKeyToo() {
        String annotations = "org.springframework.resilience.annotation.";
        assumeTrue(ClassUtils.isPresent(annotations + "Retryable", null));
        AnnotationDescription retryable = AnnotationDescription.Builder.ofType(
                        ClassUtils.resolveClassName(annotations + "Retryable", null)
                                .asSubclass(Annotation.class))
                .define("delay", 1L)
                .build();
        Class<? extends BankApi> api = load(new ByteBuddy()
                .makeInterface(BankApi.class)
                .name(BankApi.class.getName() + "Retried")
                .defineMethod("debit", String.class, Modifier.PUBLIC)
                .withParameter(String.class, "account", 0)
                .annotateParameter(
                        AnnotationDescription.Builder.ofType(PathVariable.class).build())
                .withParameter(String.class, "cents", 0)
                .annotateParameter(
                        AnnotationDescription.Builder.ofType(RequestBody.class).build())
                .withoutCode()
                .annotateMethod(retryable));
        Class<? extends Till> till = load(new ByteBuddy().subclass(Till.class).annotateType(retryable));
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            context.register(
                    ClassUtils.resolveClassName(annotations + "RetryAnnotationBeanPostProcessor", null),
                    ClassUtils.resolveClassName(
                            "dev.forge.idempotent.rpc.http.IdempotentHttpClientAutoConfiguration", null));
            context.registerBean(till, rest, web);
            context.registerBean(BankApi.class, () -> proxy(rest, api));
            context.refresh();

            assertRetriedOnce(() -> context.getBean(BankApi.class).debit("a", "5"));
            reset();
            assertRetriedOnce(() -> context.getBean(till).pay());
            reset();
            assertRetriedOnce(() -> context.getBean(till).payLazily().block());
            reset();
            assertRetriedOnce(() -> context.getBean(till).payInCallable().block());
        }
    }

    private static <T> Class<? extends T> load(DynamicType.Builder<T> type) {
        return type.make()
                .load(HttpClientsIT.class.getClassLoader(), ClassLoadingStrategy.UsingLookup.of(MethodHandles.lookup()))
                .getLoaded();
    }

    @Test
    void equalCallsWithinARetriedMethodEachRunOnce() {
        assertThat(payments.payTwiceAndFailOnce(new AtomicInteger())).containsExactly("a #2", "a #3");

        assertThat(Journal.effects()).containsExactly("login", "a", "a");
    }

    @Test
    void retriedMethodWithinAnotherKeepsItsKeys() {
        Checkout checkout = client.bean(Checkout.class);

        assertThat(checkout.blocking(new AtomicInteger())).isEqualTo("a #1");
        assertThat(checkout.reactive(new AtomicInteger()).retry(1).block()).isEqualTo("a #2");
        assertThat(SENT).hasSize(4);
    }

    @Test
    void twoDeliberateEqualCallsRunTwice() {
        assertThat(List.of(
                        debit(rest, "a"),
                        debit(rest, "a"),
                        debit(web, "a").block(),
                        debit(web, "a").block()))
                .containsExactly("a #1", "a #2", "a #3", "a #4");
    }

    @Test
    void requestSpecThatIsUsedTwiceMakesTwoCallsAndEachKeepsItsKeyThroughARetry() {
        var spec = web.post().uri("/accounts/a/debits").bodyValue("5");

        assertRetriedOnce(
                () -> spec.retrieve().bodyToMono(String.class).retry(2).block());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void callersKeyIsKeptAndRefusalsAreOurExceptions(boolean reactive) {
        assertThat(post(reactive, "/accounts/a/debits", key, "5"))
                .isEqualTo(post(reactive, "/accounts/a/debits", key, "5"));

        assertRefused("conflict", () -> post(reactive, "/accounts/a/debits", key, "6"));
        assertRefused("key_invalid", () -> post(reactive, "/accounts/a/debits", "订单1", "5"));
        assertThat(SENT).containsExactly(key, key, key);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void keyInTheAlternateHeaderGetsNoOtherBesideIt(boolean reactive) {
        Consumer<HttpHeaders> own = all -> all.set("x-idempotency-key", key);

        assertThat(post(reactive, "/accounts/a/debits", own, "5")).isEqualTo("a #1");
        assertThat(post(reactive, "/accounts/a/debits", own, "5")).isEqualTo("a #1");
        assertThat(SENT).containsExactly("null", "null");
    }

    @Test
    void otherProblemsReachTheClientsOwnHandlingWhole() {
        assertThatThrownBy(() -> post(false, "/overdraft", key, "5"))
                .isInstanceOfSatisfying(
                        HttpClientErrorException.Conflict.class,
                        error -> assertThat(error.getResponseBodyAsString()).contains("no_funds"));
        assertThatThrownBy(() -> post(true, "/overdraft", key, "5"))
                .isInstanceOfSatisfying(
                        WebClientResponseException.Conflict.class,
                        error -> assertThat(error.getResponseBodyAsString()).contains("no_funds"));
    }

    @Test
    void clientThatDidNotAskSendsNoKeyAndIsNotGuarded() {
        assertThatThrownBy(() -> client.bean(Stranger.class).debit("a", "5"))
                .isInstanceOf(HttpClientErrorException.BadRequest.class);

        assertThat(SENT).containsExactly("null");
    }

    private String post(boolean reactive, String path, String ownKey, String body) {
        return post(reactive, path, all -> all.set("Idempotency-Key", ownKey), body);
    }

    private String post(boolean reactive, String path, Consumer<HttpHeaders> headers, String body) {
        return reactive
                ? web.post()
                        .uri(path)
                        .headers(headers)
                        .bodyValue(body)
                        .retrieve()
                        .bodyToMono(String.class)
                        .block()
                : rest.post().uri(path).headers(headers).body(body).retrieve().body(String.class);
    }

    static String debit(RestClient bank, String account) {
        return bank.post()
                .uri("/accounts/{account}/debits", account)
                .body("5")
                .retrieve()
                .body(String.class);
    }

    static Mono<String> debit(WebClient bank, String account) {
        return bank.post()
                .uri("/accounts/{account}/debits", account)
                .bodyValue("5")
                .retrieve()
                .bodyToMono(String.class);
    }

    static String url(TcpProxy link) {
        return "http://127.0.0.1:" + link.port();
    }

    static <T> T proxy(RestClient bank, Class<T> api) {
        return HttpServiceProxyFactory.builderFor(RestClientAdapter.create(bank))
                .build()
                .createClient(api);
    }

    /** The server and its clients share this, annotation and all. */
    interface BankApi {
        @Idempotent(source = KeySource.HEADER)
        @PostExchange("/accounts/{account}/debits")
        String debit(@PathVariable String account, @RequestBody String cents);
    }

    interface Bank {
        @Retryable(backoff = @Backoff(delay = 100))
        @PostExchange("/accounts/{account}/debits")
        String debit(@PathVariable String account, @RequestBody String cents);

        @io.github.resilience4j.retry.annotation.Retry(name = "bank")
        @PostExchange("/accounts/{account}/debits")
        String resilient(@PathVariable String account, @RequestBody String cents);
    }

    interface ReactiveBank {
        @PostExchange("/accounts/{account}/debits")
        Mono<String> debit(@PathVariable String account, @RequestBody String cents);

        @io.github.resilience4j.retry.annotation.Retry(name = "bank")
        @PostExchange("/accounts/{account}/debits")
        String blocking(@PathVariable String account, @RequestBody String cents);
    }

    interface Stranger extends BankApi {}

    @EnableAsync
    @EnableRetry
    static class Clients {
        /** Other libraries' clients send a lost request again by themselves, which would leave the retry untested. */
        private final HttpClient http =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

        @Bean
        RestClient rest(@Value("${bank.url}") String url) {
            RestClient.Builder builder = RestClient.builder().requestFactory(new JdkClientHttpRequestFactory(http));
            RestClient bank =
                    builder.baseUrl(url).apply(IdempotentHttp::restClient).build();
            return bank;
        }

        @Bean
        WebClient web(@Value("${bank.url}") String url) {
            WebClient.Builder builder = WebClient.builder().clientConnector(new JdkClientHttpConnector(http));
            WebClient bank =
                    builder.baseUrl(url).apply(IdempotentHttp::webClient).build();
            return bank;
        }

        @Bean
        Bank bank(RestClient bank) {
            return HttpServiceProxyFactory.builderFor(RestClientAdapter.create(bank))
                    .build()
                    .createClient(Bank.class);
        }

        @Bean
        ReactiveBank reactiveBank(WebClient web) {
            return HttpServiceProxyFactory.builderFor(WebClientAdapter.create(web))
                    .build()
                    .createClient(ReactiveBank.class);
        }

        @Bean
        Stranger stranger(@Value("${bank.url}") String url) {
            return proxy(RestClient.create(url), Stranger.class);
        }
    }

    static class Payments {
        @Autowired
        RestClient rest;

        @Autowired
        WebClient web;

        @Autowired
        ThreadPoolTaskExecutor executor;

        @Retryable(backoff = @Backoff(delay = 1))
        public String pay(String account) {
            return debit(rest, account);
        }

        @Async
        @Retryable(backoff = @Backoff(delay = 1))
        public CompletableFuture<String> payLater(String account) {
            return CompletableFuture.completedFuture(debit(rest, account));
        }

        @io.github.resilience4j.retry.annotation.Retry(name = "bank")
        public CompletionStage<String> payInStage(String account) {
            return debit(web, account).toFuture();
        }

        @Retryable
        public Mono<String> payInCallable(String account) {
            return Mono.fromCallable(() -> debit(rest, account));
        }

        @Retryable
        public Mono<String> payOffTheLoop(String account) {
            return payInCallable(account).subscribeOn(Schedulers.boundedElastic());
        }

        @Retryable(backoff = @Backoff(delay = 1))
        public String payAfterDelay(String account) {
            return payLazily(account).block();
        }

        @Retryable(backoff = @Backoff(delay = 1))
        public String payOnExecutor(String account) {
            return CompletableFuture.supplyAsync(() -> debit(rest, account), executor)
                    .join();
        }

        /** The request is made anew for each subscription, on another thread. */
        @Retryable
        public Mono<String> payLazily(String account) {
            return Mono.delay(Duration.ofMillis(1)).flatMap(later -> debit(web, account));
        }

        @Retryable(backoff = @Backoff(delay = 1))
        public List<String> payTwiceAndFailOnce(AtomicInteger attempts) {
            if (attempts.get() == 0) {
                debit(rest, "login");
            }
            return failOnce(attempts, List.of(debit(rest, "a"), debit(rest, "a")));
        }
    }

    public static class Till {
        private final RestClient rest;
        private final WebClient web;

        public Till(RestClient rest, WebClient web) {
            this.rest = rest;
            this.web = web;
        }

        public String pay() {
            return debit(rest, "a");
        }

        public Mono<String> payInCallable() {
            return Mono.fromCallable(this::pay).subscribeOn(Schedulers.boundedElastic());
        }

        public Mono<String> payLazily() {
            return Mono.defer(() -> debit(web, "a"));
        }
    }

    static class Checkout {
        @Autowired
        Payments payments;

        @Retryable(backoff = @Backoff(delay = 1))
        public String blocking(AtomicInteger attempts) {
            return failOnce(attempts, payments.pay("a"));
        }

        @Retryable
        public Mono<String> reactive(AtomicInteger attempts) {
            return Mono.defer(() -> payments.payLazily("a")).map(receipt -> failOnce(attempts, receipt));
        }
    }

    private static <T> T failOnce(AtomicInteger attempts, T value) {
        if (attempts.getAndIncrement() == 0) {
            throw new IllegalStateException("The first attempt fails at its end.");
        }
        return value;
    }

    @RestController
    static class BankController implements BankApi {
        @Override
        public String debit(String account, String cents) {
            return Journal.run(account);
        }

        @PostMapping("/overdraft")
        ProblemDetail overdraw() {
            ProblemDetail problem = ProblemDetail.forStatus(HttpStatus.CONFLICT);
            problem.setProperty("code", "no_funds");
            return problem;
        }
    }
}
