package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import io.r2dbc.h2.H2ConnectionConfiguration;
import io.r2dbc.h2.H2ConnectionFactory;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A guarded publisher whose subscriber is in a transaction, on R2DBC. */
class ReactiveTransactionsIT {

    private static final String URL = "mem:transfers;DB_CLOSE_DELAY=-1";
    private static final ConnectionFactory CONNECTIONS = new H2ConnectionFactory(
            H2ConnectionConfiguration.builder().url(URL).username("sa").build());
    private static final JdbcTemplate JDBC = new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:" + URL, "sa", ""));
    private static final R2dbcTransactionManager MANAGER = new R2dbcTransactionManager(CONNECTIONS);
    private static final TransactionalOperator TRANSACTION = TransactionalOperator.create(MANAGER);
    private static final Bank BANK = new Bank();

    private static App app;

    private final String no = UUID.randomUUID().toString();

    /** Debits, waits to be let go, and credits. */
    static final class Bank implements Function<String, Mono<String>> {
        private final DatabaseClient database = DatabaseClient.create(CONNECTIONS);
        volatile CompletableFuture<Void> debited;
        volatile CompletableFuture<Void> letGo;
        volatile CompletableFuture<Void> cancelled;

        @Override
        public Mono<String> apply(String no) {
            return book(no, "debit")
                    .then(Mono.fromFuture(letGo, true)
                            .doOnRequest(count -> debited.complete(null))
                            .doOnCancel(() -> cancelled.complete(null)))
                    .then(book(no, "credit"))
                    .thenReturn("moved");
        }

        private Mono<Void> book(String no, String side) {
            return database.sql("insert into entries values ($1, $2)")
                    .bind(0, no)
                    .bind(1, side)
                    .then();
        }
    }

    static class Transfers {
        @Idempotent(key = "#no")
        @Transactional
        public Mono<String> transfer(String no) {
            return BANK.apply(no);
        }

        @Idempotent(key = "#no")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public Mono<String> apart(String no) {
            return BANK.apply(no);
        }

        @Idempotent(key = "#no")
        public Mono<String> undeclared(String no) {
            return BANK.apply(no);
        }

        @Idempotent(key = "#no")
        @Transactional
        public Flux<String> stream(String no) {
            return BANK.apply(no).flux();
        }

        @Idempotent(key = "#no")
        public Mono<Integer> monoOnJdbc(String no) {
            return Mono.fromCallable(() -> JDBC.update("insert into entries values (?, 'debit')", no));
        }

        @Idempotent(key = "#no")
        public Flux<Integer> fluxOnJdbc(String no) {
            return Flux.just("credit").map(side -> JDBC.update("insert into entries values (?, ?)", no, side));
        }
    }

    @RestController
    static class Handler {
        private final Transfers transfers;

        Handler(Transfers transfers) {
            this.transfers = transfers;
        }

        @Transactional
        @PostMapping("/mono/{no}")
        public Mono<String> mono(@PathVariable String no) {
            return transfers.transfer(no);
        }
    }

    @BeforeAll
    static void start() {
        JDBC.execute("create table entries(no varchar, side varchar)");
        ReactorResourceFactory loops = new ReactorResourceFactory();
        loops.setUseGlobalResources(false);
        loops.setShutdownQuietPeriod(Duration.ZERO);
        app = App.of(Transfers.class, Handler.class, SuspendingTransfers.class, SuspendingTransferHandler.class)
                .with(Feature.WEBFLUX)
                .property("server.shutdown", "immediate")
                .bean("loops", loops)
                .bean("bank", BANK)
                .bean("transactionManager", MANAGER)
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void closeTheGate() {
        BANK.debited = new CompletableFuture<Void>().orTimeout(1, TimeUnit.MINUTES);
        BANK.letGo = new CompletableFuture<>();
        BANK.cancelled = new CompletableFuture<Void>().orTimeout(20, TimeUnit.SECONDS);
    }

    private static Transfers transfers() {
        return app.bean(Transfers.class);
    }

    private Mono<String> transfer(String method) {
        return switch (method) {
            case "joins" -> transfers().transfer(no);
            case "apart" -> transfers().apart(no);
            case "undeclared" -> transfers().undeclared(no);
            default -> transfers().stream(no).last();
        };
    }

    private List<String> entries() {
        return JDBC.queryForList("select side from entries where no = ?", String.class, no);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/mono/", "/suspend/"})
    void clientThatHangsUpLeavesNoHalfAndItsRetryDoesTheWhole(String path) {
        Http.Request request = app.http().post(path + no);
        CompletableFuture<?> response = request.sendAsync();
        BANK.debited.join();
        response.cancel(true);
        BANK.cancelled.join();
        BANK.letGo.complete(null);
        assertThat(entries()).isEmpty();

        await().until(() -> request.send().text().equals("moved"));
        assertThat(request.send().json("$.code")).isEqualTo("duplicate");
        assertThat(entries()).containsExactly("debit", "credit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"joins", "undeclared", "stream"})
    void siblingThatFailsLeavesNoHalfAndAFreeKey(String method) {
        Mono<String> sibling = Mono.fromFuture(BANK.debited).then(Mono.error(new IllegalStateException("declined")));
        assertThatThrownBy(() -> TRANSACTION
                        .transactional(Mono.zip(transfer(method), sibling))
                        .block())
                .hasMessage("declined");
        BANK.cancelled.join();
        BANK.letGo.complete(null);
        assertThat(entries()).isEmpty();

        assertThat(TRANSACTION.transactional(transfer(method)).block()).isEqualTo("moved");
        assertThat(entries()).containsExactly("debit", "credit");
    }

    /** Spring keeps the suspended transaction and the new one in one object, so they cannot part ways. */
    @Test
    void newTransactionInsideTheSubscribersIsCancelledWithIt() {
        CompletableFuture<String> call =
                TRANSACTION.transactional(transfer("apart")).toFuture();
        BANK.debited.join();
        call.cancel(true);
        BANK.cancelled.join();
        BANK.letGo.complete(null);

        await().ignoreException(IdempotentException.InProgress.class)
                .until(() -> "moved".equals(transfer("apart").block()));
        assertThat(entries()).containsExactly("debit", "credit");
    }

    @Test
    void halfThatItsSubscriberCommitsIsNotRunAgain() {
        Mono<String> impatient =
                transfer("joins").timeout(Mono.fromFuture(BANK.debited).thenReturn("late"), Mono.empty());
        TRANSACTION.transactional(impatient).block();
        BANK.cancelled.join();
        BANK.letGo.complete(null);

        await().untilAsserted(() -> assertThatThrownBy(() -> transfer("joins").block())
                .isInstanceOf(IdempotentException.OutcomeUnknown.class));
        assertThat(entries()).containsExactly("debit");
    }

    @Test
    void checkedExceptionThatCommitsHalfIsNotRunAgain() {
        BANK.letGo.completeExceptionally(new TimeoutException("no answer"));
        assertThatThrownBy(() -> transfer("joins").block()).hasCauseInstanceOf(TimeoutException.class);

        assertThatThrownBy(() -> transfer("joins").block()).isInstanceOf(IdempotentException.OutcomeUnknown.class);
        assertThat(entries()).containsExactly("debit");
    }

    @Test
    void repeatInOneTransactionIsAnsweredAtOnce() {
        BANK.letGo.complete(null);
        Mono<String> repeat =
                transfer("joins").onErrorResume(IdempotentException.class, refusal -> Mono.just(refusal.code()));

        assertThat(TRANSACTION.transactional(transfer("joins").then(repeat)).block())
                .isEqualTo("duplicate");
        assertThat(entries()).containsExactly("debit", "credit");
    }

    @Test
    void ownTransactionGoesOnToItsEndWhenItsSubscriberCancels() {
        CompletableFuture<String> call = transfer("joins").toFuture();
        BANK.debited.join();
        call.cancel(true);
        BANK.letGo.complete(null);

        await().untilAsserted(() ->
                assertThatThrownBy(() -> transfer("joins").block()).isInstanceOf(IdempotentException.Duplicate.class));
        assertThat(entries()).containsExactly("debit", "credit");
    }

    @Test
    void publisherThatIsAwaitedInAJdbcTransactionRunsInIt() {
        var blocking = new TransactionTemplate(new JdbcTransactionManager(JDBC.getDataSource()));
        Runnable both = () -> {
            transfers().monoOnJdbc(no).block();
            transfers().fluxOnJdbc(no).blockLast();
        };
        blocking.executeWithoutResult(status -> {
            both.run();
            status.setRollbackOnly();
        });
        assertThat(entries()).isEmpty();

        blocking.executeWithoutResult(status -> both.run());
        assertThat(entries()).containsExactly("debit", "credit");
    }
}
