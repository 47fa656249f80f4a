package dev.forge.idempotent.it.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.AppProcess;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.TcpProxy;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.CommandLineRunner;
import org.springframework.core.env.Environment;

class LedgerCrashIT extends OnDatabase {

    /** Pays, and stops for good between the commit and the record in Redis. */
    record Doomed(Payments payments, Environment environment) implements CommandLineRunner {
        @Override
        public void run(String... arguments) {
            Step forEver = Step.afterCommit(new CountDownLatch(1)::await);
            new Thread(() -> payments.pay(environment.getProperty("ref"), 10, forEver)).start();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void killJustAfterTheCommitLeavesOneEffect(Database kind) {
        create(kind);
        try (AppProcess owner = application(Payments.class, Doomed.class)
                .property("ref", ref)
                .property("idempotent.lease", "1s")
                .spawn()) {
            await().atMost(Duration.ofSeconds(60)).until(() -> effects() == 1);
            owner.kill();
        }

        assertReplaysTheOneEffect(
                closedAtEnd(application(Payments.class).start()).bean(Payments.class));
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void retryLearnsTheOutcomeOfACommitWhoseReplyWasLost(Database kind) {
        create(kind);
        TcpProxy link = proxyDatabase();
        Payments payments = closedAtEnd(application(Payments.class).start()).bean(Payments.class);

        assertThatRuntimeException().isThrownBy(() -> payments.pay(ref, 10, () -> cutAtCommit(link)));

        assertReplaysTheOneEffect(payments);
    }

    private void assertReplaysTheOneEffect(Payments payments) {
        Payment replay = payments.pay(ref, 10, Step.FAIL);

        assertThat(jdbc.queryForList("select id from payment", String.class)).containsExactly(replay.id);
    }

    private App.Builder application(Class<?>... sources) {
        return Access.JDBC.application(database, sources).property("idempotent.ledger.initialize-schema", "always");
    }
}
