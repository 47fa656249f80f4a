package dev.forge.idempotent.it.chain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.StringValue;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.it.grpc.BankGrpc;
import dev.forge.idempotent.it.grpc.BankService;
import dev.forge.idempotent.it.scheduling.ManualScheduler;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Servers;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.rpc.grpc.IdempotentGrpc;
import dev.forge.idempotent.rpc.http.IdempotentHttp;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import jakarta.servlet.Filter;
import java.net.http.HttpClient;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.stream.function.StreamBridge;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.integration.config.GlobalChannelInterceptor;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.support.ChannelInterceptor;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/**
 * A job on two instances calls an HTTP service, which calls a gRPC service, which publishes to a Stream consumer.
 * The test fires each tick on one instance, and on the other both during that run and after it.
 */
class ChainIT {
    private static final String STREAM = "spring.cloud.stream.";
    private static final String QUEUE = "chain-" + UUID.randomUUID();
    private static final List<String> EFFECTS = new CopyOnWriteArrayList<>();
    private static final List<String> SEEN = new CopyOnWriteArrayList<>();
    private static final Map<String, TcpProxy> LINKS = new ConcurrentHashMap<>();

    private static volatile Instant tick = Instant.parse("2031-01-01T00:00:00Z");

    @Test
    @SuppressWarnings("try") // Three of the applications only have to run.
    void eachEffectHappensOnceForEachTickThoughEveryHopLosesAReply() {
        try (TcpProxy broker = link("broker", (int) Servers.rabbit().get("spring.rabbitmq.port"));
                App consumer = streaming(App.of(Bookkeeper.class), "books")
                        .property("spring.rabbitmq.host", "127.0.0.1")
                        .property("spring.rabbitmq.port", broker.port())
                        .property("spring.cloud.function.definition", "book")
                        .property(STREAM + "bindings.book-in-0.destination", QUEUE)
                        .property(STREAM + "bindings.book-in-0.group", "books")
                        .property(STREAM + "rabbit.default.consumer.recovery-interval", 50)
                        .property(STREAM + "rabbit.default.consumer.receive-timeout", 50)
                        .start();
                App bank = streaming(BankService.application(Publisher.class, BankService.class), "bank")
                        .property("spring.cloud.stream.function.autodetect", false)
                        .start();
                TcpProxy grpc = link("grpc", BankService.port(bank));
                App billing = service(App.of(Billing.class, BillingController.class), "billing")
                        .with(Feature.MVC)
                        .property("bank.port", grpc.port())
                        .start();
                TcpProxy http = link("http", billing.port());
                App one = instance(http);
                App two = instance(http)) {
            for (int ticks = 1; ticks <= 2; ticks++) {
                tick = tick.plusSeconds(3600);
                CompletableFuture<Void> first =
                        CompletableFuture.runAsync(() -> fire(one), new SimpleAsyncTaskExecutor());
                await().pollInterval(Duration.ofMillis(5)).until(() -> EFFECTS.contains("job " + tick));
                fire(two);
                first.join();
                fire(two);
                assertTickPassesOnce(ticks);
            }
        }
    }

    private static void fire(App instance) {
        instance.bean(ManualScheduler.class).fire("settle", tick);
    }

    private static void assertTickPassesOnce(int ticks) {
        String now = tick.toString();
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(20))
                .untilAsserted(() -> {
                    assertThat(SEEN).contains("job got paid " + now);
                    assertThat(seen("HTTP request")).as("HTTP requests").isGreaterThan(1);
                    assertThat(seen("gRPC attempt")).as("gRPC attempts").isGreaterThan(2);
                    assertThat(seen("published")).as("messages").isEqualTo(2);
                    assertThat(seen("delivery ended")).as("deliveries").isGreaterThan(2);
                });
        assertThat(EFFECTS).hasSize(4 * ticks).contains("job " + now, "bill " + now, "debit " + now, "book " + now);
    }

    private static TcpProxy link(String hop, int port) {
        return LINKS.computeIfAbsent(hop, name -> new TcpProxy(port));
    }

    private static void see(String what) {
        SEEN.add(what + " " + tick);
    }

    private static int seen(String what) {
        return Collections.frequency(SEEN, what + " " + tick);
    }

    private static App.Builder service(App.Builder application, String name) {
        return application
                .property("spring.application.name", "chain-" + name)
                .property("idempotent.redis.timeout", "10s")
                .property("idempotent.wait-for", "50s");
    }

    private static App.Builder streaming(App.Builder application, String name) {
        return service(application, name)
                .with(Feature.RABBIT, Feature.STREAM)
                .property(STREAM + "default-binder", "rabbit")
                .property(STREAM + "default.content-type", "text/plain");
    }

    private static App instance(TcpProxy billing) {
        return App.of(Scheduling.class, Job.class)
                .property("idempotent.redis.timeout", "10s")
                .property("billing.port", billing.port())
                .bean("taskScheduler", new ManualScheduler(tick))
                .start();
    }

    interface BillingApi {
        @Retryable(maxAttempts = 10, backoff = @Backoff(delay = 50))
        @PostExchange("/bills")
        String bill(@RequestBody String period);
    }

    @EnableRetry
    @EnableScheduling
    static class Scheduling {
        @Bean
        BillingApi billing(@Value("${billing.port}") int port) {
            HttpClient http =
                    HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
            RestClient client = RestClient.builder()
                    .requestFactory(new JdkClientHttpRequestFactory(http))
                    .baseUrl("http://127.0.0.1:" + port)
                    .apply(IdempotentHttp::restClient)
                    .build();
            return HttpServiceProxyFactory.builderFor(RestClientAdapter.create(client))
                    .build()
                    .createClient(BillingApi.class);
        }
    }

    static class Job {
        @Autowired
        BillingApi billing;

        @Idempotent
        @Scheduled(cron = "0 0 * * * *", zone = "UTC")
        public void settle() {
            String period = tick.toString();
            EFFECTS.add("job " + period);
            SEEN.add("job got " + billing.bill(period));
        }
    }

    static class Billing {
        @Bean(destroyMethod = "shutdownNow")
        ManagedChannel channel(@Value("${bank.port}") int port) {
            return BankService.channel(port, BankService.RETRYING);
        }

        @Bean
        Filter counter() {
            return (request, response, chain) -> {
                see("HTTP request");
                chain.doFilter(request, response);
            };
        }
    }

    @RestController
    static class BillingController {
        @Autowired
        ManagedChannel channel;

        @Idempotent
        @PostMapping("/bills")
        public String bill(@RequestBody String period) {
            StringValue receipt = BankGrpc.newBlockingStub(channel)
                    .withWaitForReady()
                    .withOption(IdempotentGrpc.KEY, IdempotentContext.childKey("debit"))
                    .debit(StringValue.of(period));
            EFFECTS.add("bill " + period);
            LINKS.get("http").cut();
            return receipt.getValue();
        }
    }

    static class Publisher {
        /** The first attempt cannot tell whether its message arrived, and the second one's reply is lost. */
        @Bean
        BankService.Teller teller(StreamBridge bridge) {
            return period -> {
                bridge.send(QUEUE, IdempotentContext.childKey("book") + " " + period);
                see("published");
                if (seen("published") == 1) {
                    throw Status.UNAVAILABLE
                            .withDescription("The broker did not confirm.")
                            .asRuntimeException();
                }
                EFFECTS.add("debit " + period);
                LINKS.get("grpc").cut();
                return "paid " + period;
            };
        }

        @Bean
        @GlobalServerInterceptor
        ServerInterceptor counter() {
            return new ServerInterceptor() {
                @Override
                public <Q, R> ServerCall.Listener<Q> interceptCall(
                        ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
                    see("gRPC attempt");
                    return next.startCall(call, headers);
                }
            };
        }
    }

    static class Bookkeeper {
        /** Its acknowledgement is lost, so the broker delivers the message again. */
        @Bean
        @Idempotent(key = "#p0.split(' ')[0]")
        public Consumer<String> book() {
            return entry -> {
                EFFECTS.add("book " + entry.split(" ", -1)[1]);
                LINKS.get("broker").cut();
            };
        }

        @Bean
        @GlobalChannelInterceptor(patterns = "book-in-0")
        ChannelInterceptor counter() {
            return new ChannelInterceptor() {
                @Override
                public void afterSendCompletion(Message<?> message, MessageChannel to, boolean sent, Exception error) {
                    if (error == null) {
                        see("delivery ended");
                    }
                }
            };
        }
    }
}
