package dev.forge.idempotent.it.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.TcpProxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** A database with the table of payments, and a fresh reference for each test. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnDatabase {

    static final IdempotentOptions PAY = IdempotentOptions.named(Payments.NAME);

    private static final String URL = "spring.datasource.url";

    private final List<AutoCloseable> opened = new ArrayList<>();
    Map<String, Object> database;
    JdbcTemplate jdbc;
    String ref;

    void create(Database kind) {
        database = kind.create();
        jdbc = Database.jdbc(database);
        jdbc.execute(Book.TABLE);
    }

    <T extends AutoCloseable> T closedAtEnd(T resource) {
        opened.add(0, resource);
        return resource;
    }

    /** Points {@link #database} at a link that can be cut. */
    TcpProxy proxyDatabase() {
        String url = (String) database.get(URL);
        int port = URI.create(url.substring("jdbc:".length())).getPort();
        TcpProxy link = closedAtEnd(new TcpProxy(port));
        // The driver would otherwise prepare its COMMIT, and the word would no longer be on the wire.
        database = Map.of(URL, url.replace(":" + port + "/", ":" + link.port() + "/") + "&prepareThreshold=0");
        return link;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The failed commit shows the cut.
    static void cutAtCommit(TcpProxy link) {
        link.cutBeforeReply(request -> request.contains("COMMIT"), false);
    }

    @BeforeEach
    void newReference() {
        ref = UUID.randomUUID().toString();
    }

    @AfterAll
    void closeAll() throws Exception {
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }

    int effects() {
        return Book.count(jdbc, ref);
    }

    void loseRedisRecord(App app) {
        assertThat(app.bean(IdempotentTemplate.class).forget(PAY, ref)).isTrue();
    }

    static void inTransaction(App app, Consumer<TransactionStatus> work) {
        app.bean(TransactionTemplate.class).executeWithoutResult(work);
    }

    static <T> CompletableFuture<T> onAnotherThread(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
    }

    static void assertRefused(Class<? extends IdempotentException> refusal, ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(refusal);
    }

    static void assertSame(Payment replay, Payment first) {
        assertThat(replay).usingRecursiveComparison().isEqualTo(first);
    }
}
