package dev.forge.idempotent.it.ledger;

import static dev.forge.idempotent.it.ledger.Step.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.TcpProxy;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** How a key follows the method's transaction, without the ledger. */
class TransactionsIT extends OnDatabase {

    private TcpProxy link;
    private App plain;
    private App jpa;

    @BeforeAll
    void start() {
        create(Database.POSTGRESQL);
        jdbc.execute("create table seat (number int unique deferrable initially deferred)");
        link = proxyDatabase();
        plain = closedAtEnd(Access.JDBC
                .application(database, Transfers.Booked.class)
                .property("spring.aop.proxy-target-class", false)
                .start());
        jpa = closedAtEnd(
                Access.JPA.application(database, Transfers.Booked.class).start());
    }

    Stream<Named<App>> apps() {
        return Stream.of(Named.of("JDBC behind a JDK proxy", plain), Named.of("JPA behind a subclass", jpa));
    }

    @Test
    void bothKindsOfProxyAreUnderTest() {
        assertThat(AopUtils.isJdkDynamicProxy(transfers(plain))).isTrue();
        assertThat(AopUtils.isCglibProxy(transfers(jpa))).isTrue();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void ownTransactionFreesTheKeyUnlessItCommits(App app) {
        assertThatThrownBy(() -> transfers(app).required(ref, Step.FAIL)).hasMessage("declined");
        assertThat(state()).isEmpty();
        transfers(app).required(ref, Step.ROLLBACK_ONLY);

        assertFreeAndThenRunsOnce(app);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void joinedCallIsDoneAtTheCallersCommit(App app) {
        inTransaction(app, outer -> {
            transfers(app).rejecting(ref, NOTHING);
            assertThat(onAnotherThread(this::state).join()).contains(KeyState.RUNNING);
            assertThatThrownBy(() -> onAnotherThread(() -> transfers(app).rejecting(ref, NOTHING))
                            .join())
                    .hasCauseInstanceOf(IdempotentException.InProgress.class);
        });

        assertDoneOnce();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void joinedCallFailsWithTheCallersRollback(App app) {
        inTransaction(app, outer -> {
            transfers(app).required(ref, NOTHING);
            outer.setRollbackOnly();
        });

        assertFreeAndThenRunsOnce(app);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void newTransactionDoesNotWaitForTheOuterOne(App app) {
        inTransaction(app, outer -> {
            transfers(app).requiresNew(ref, NOTHING);
            assertDoneOnce();
            outer.setRollbackOnly();
        });

        assertDoneOnce();
    }

    @Test
    void callOutsideTheTransactionDoesNotWaitForIt() {
        inTransaction(plain, outer -> {
            transfers(plain).outside(ref, NOTHING);
            outer.setRollbackOnly();
        });

        assertDoneOnce();
    }

    @Test
    void rollbackToAnEarlierSavepointFreesTheKey() {
        inTransaction(plain, outer -> {
            transfers(plain).nested(ref, Step.ROLLBACK_ONLY);
            assertThat(state()).isEmpty();
            Object before = outer.createSavepoint();
            transfers(plain).nested(ref, NOTHING);
            outer.rollbackToSavepoint(before);
        });

        assertFreeAndThenRunsOnce(plain);
    }

    @Test
    void rollbackToALaterSavepointKeepsTheKey() {
        inTransaction(plain, outer -> {
            transfers(plain).nested(ref, NOTHING);
            outer.rollbackToSavepoint(outer.createSavepoint());
        });

        assertDoneOnce();
    }

    @Test
    void nestedCallFailsWithTheOuterRollback() {
        inTransaction(plain, outer -> {
            transfers(plain).nested(ref, NOTHING);
            outer.setRollbackOnly();
        });

        assertFreeAndThenRunsOnce(plain);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void repeatInOneTransactionIsAnsweredAtOnce(App app) {
        inTransaction(app, outer -> {
            String first = transfers(app).required(ref, NOTHING);
            assertThat(transfers(app).required(ref, NOTHING)).isEqualTo(first);
            assertRefused(
                    IdempotentException.Duplicate.class, () -> transfers(app).rejecting(ref, NOTHING));
        });

        assertDoneOnce();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void failureAfterTheCommitKeepsTheKeyAndTheResult(App app) {
        assertThatThrownBy(() -> transfers(app).required(ref, Step.afterCommit(Step.FAIL)))
                .hasMessage("declined");

        assertThat(transfers(app).required(ref, NOTHING))
                .isEqualTo(jdbc.queryForObject("select id from payment where ref = ?", String.class, ref));
    }

    @Test
    void callFromAnAfterCommitCallbackIsSettled() {
        inTransaction(
                plain,
                outer -> Step.afterCommit(() -> transfers(plain).required(ref, NOTHING))
                        .take());

        assertDoneOnce();
    }

    /** Spring lets the call join the transaction that has ended, and cannot say what becomes of its writes. */
    @Test
    void callThatJoinsAnEndedTransactionKeepsItsKey() {
        inTransaction(
                plain,
                outer -> Step.afterCompletion(() -> transfers(plain).required(ref, NOTHING))
                        .take());

        assertUnknown(plain);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void commitThatADeferredConstraintRefusesFreesTheKey(App app) {
        Step twoOnOneSeat = twoOnOneSeat(app);

        assertThatRuntimeException().isThrownBy(() -> transfers(app).required(ref, twoOnOneSeat));
        assertThat(state()).isEmpty();
        assertThatRuntimeException()
                .isThrownBy(() -> inTransaction(app, outer -> transfers(app).required(ref, twoOnOneSeat)));

        assertFreeAndThenRunsOnce(app);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void ownCommitWhoseReplyIsLostIsUnknown(App app) {
        assertThatRuntimeException().isThrownBy(() -> transfers(app).required(ref, () -> cutAtCommit(link)));

        assertUnknown(app);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void callersCommitWhoseReplyIsLostIsUnknown(App app) {
        assertThatRuntimeException()
                .isThrownBy(() -> inTransaction(app, outer -> transfers(app).required(ref, () -> cutAtCommit(link))));

        assertUnknown(app);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void linkLostBeforeTheCallersRollbackFreesTheKey(App app) {
        assertThatRuntimeException()
                .isThrownBy(() -> inTransaction(app, outer -> {
                    transfers(app).required(ref, NOTHING);
                    app.bean(JdbcTemplate.class).execute("select pg_terminate_backend(pg_backend_pid())");
                }));

        assertFreeAndThenRunsOnce(app);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("apps")
    void templateFollowsTheTransactionAroundIt(App app) {
        Runnable execute = () -> app.bean(IdempotentTemplate.class)
                .execute(
                        PAY,
                        ref,
                        null,
                        new ParameterizedTypeReference<String>() {},
                        () -> app.bean(Book.class).write(ref).id);

        inTransaction(app, outer -> {
            execute.run();
            outer.setRollbackOnly();
        });
        assertThat(state()).isEmpty();
        inTransaction(app, outer -> execute.run());

        assertDoneOnce();
    }

    /** The managers of Kafka, RabbitMQ and JMS are set up like this. */
    @Test
    void ownTransactionWithoutSynchronizationsIsFollowedToo() {
        JdbcTransactionManager manager = plain.bean(JdbcTransactionManager.class);
        manager.setTransactionSynchronization(JdbcTransactionManager.SYNCHRONIZATION_NEVER);
        try {
            assertThatRuntimeException().isThrownBy(() -> transfers(plain).required(ref, twoOnOneSeat(plain)));
            transfers(plain).required(ref, Step.ROLLBACK_ONLY);
            assertFreeAndThenRunsOnce(plain);

            newReference();
            ownCommitWhoseReplyIsLostIsUnknown(plain);
        } finally {
            manager.setTransactionSynchronization(JdbcTransactionManager.SYNCHRONIZATION_ALWAYS);
        }
    }

    private static Step twoOnOneSeat(App app) {
        return () -> app.bean(JdbcTemplate.class).execute("insert into seat values (1), (1)");
    }

    private void assertFreeAndThenRunsOnce(App app) {
        assertThat(state()).isEmpty();
        assertThat(effects()).isZero();
        assertThat(transfers(app).required(ref, NOTHING))
                .isEqualTo(transfers(app).required(ref, NOTHING));
        assertDoneOnce();
    }

    private void assertDoneOnce() {
        assertThat(state()).contains(KeyState.DONE);
        assertThat(effects()).isOne();
    }

    private void assertUnknown(App app) {
        assertRefused(
                IdempotentException.OutcomeUnknown.class, () -> transfers(app).required(ref, NOTHING));
        assertThat(effects()).isOne();
    }

    private Optional<KeyState> state() {
        return plain.bean(IdempotentTemplate.class).find(PAY, ref);
    }

    private static Transfers transfers(App app) {
        return app.bean(Transfers.class);
    }
}
