package dev.forge.idempotent.it.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.spi.Digest;
import java.io.IOException;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;

/** What the ledger does for calls that follow each other. */
abstract class LedgerContract extends ThreeInstances {

    LedgerContract(Database kind) {
        super(kind);
    }

    @ParameterizedTest
    @EnumSource
    void replaysWhatRedisHasLost(Access access) {
        Payment first = pay(access);
        loseRedisRecord(apps.get(access));

        assertSame(pay(access), first);
        assertThat(effects()).isOne();
        assertThat(first.version).isEqualTo(access == Access.JPA ? 1 : 0);
    }

    @Test
    void addsTwoStatementsToAFirstCallAndNoneToADuplicateThatRedisAnswers() {
        App app = apps.get(Access.JDBC);
        CountedStatements statements = app.bean(CountedStatements.class);

        assertThat(statements.during(() -> pay(Access.JDBC))).isEqualTo(1 + 2);
        assertThat(statements.during(() -> pay(Access.JDBC))).isZero();
        loseRedisRecord(app);
        assertThat(statements.during(() -> pay(Access.JDBC))).isEqualTo(2);
        assertThat(statements.during(() -> pay(Access.JDBC))).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void refusalsLeaveTheKeyAndTheCallersTransactionUsable(Access access) {
        App app = apps.get(access);
        Payment first = pay(access);
        loseRedisRecord(app);

        inTransaction(app, outer -> {
            assertRefused(
                    IdempotentException.Conflict.class, () -> payments(access).pay(ref, 11, Step.NOTHING));
            assertSame(pay(access), first);
            app.bean(Book.class).write(ref + "-outer");
        });

        assertThat(Book.count(jdbc, ref + "-outer")).isOne();
        assertSame(pay(access), first);
        assertThat(effects()).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void rejectsADuplicateThatRedisHasLost(Access access) {
        payments(access).payOrReject(ref);
        loseRedisRecord(apps.get(access));

        assertRefused(
                IdempotentException.Duplicate.class, () -> payments(access).payOrReject(ref));
        assertThat(effects()).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void rollbackLeavesNoRow(Access access) {
        Payments payments = payments(access);
        int before = rows();

        assertThatThrownBy(() -> payments.pay(ref, 10, Step.FAIL)).hasMessage("declined");
        assertThatThrownBy(() -> payments.payThenRollBackChecked(ref, 10)).isInstanceOf(IOException.class);
        payments.pay(ref, 10, Step.ROLLBACK_ONLY);
        inTransaction(apps.get(access), outer -> {
            pay(access);
            outer.setRollbackOnly();
        });

        assertThat(rows()).isEqualTo(before);
        assertThat(effects()).isZero();
        pay(access);
        assertThat(effects()).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void failureThatUnlessDeclaresLeavesNoRowThoughItCommits(Access access) {
        int before = rows();

        payments(access).pay(ref, -1, Step.NOTHING);

        assertThat(rows()).isEqualTo(before);
        assertThat(Book.count(jdbc, ref + "!")).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void exceptionThatCommitsLeavesKeyAndRowUnknown(Access access) {
        Payments payments = payments(access);
        assertThatThrownBy(() -> payments.payThenThrowChecked(ref, 10)).isInstanceOf(IOException.class);

        assertStaysUnknown(access);
    }

    @ParameterizedTest
    @EnumSource
    void soDoesOneThatItsCallerCatchesAndCommits(Access access) {
        inTransaction(
                apps.get(access),
                outer -> assertThatThrownBy(() -> payments(access).payInCallers(ref, 10, Step.FAIL))
                        .hasMessage("declined"));

        assertStaysUnknown(access);
    }

    private void assertStaysUnknown(Access access) {
        assertRefused(
                IdempotentException.OutcomeUnknown.class, () -> payments(access).pay(ref, 10, Step.NOTHING));
        loseRedisRecord(apps.get(access));
        assertRefused(
                IdempotentException.OutcomeUnknown.class, () -> payments(access).pay(ref, 10, Step.NOTHING));
        assertThat(effects()).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void ownPropagationAndIsolationHold(Access access) {
        App app = apps.get(access);
        AtomicInteger isolation = new AtomicInteger();
        Step look = () -> isolation.set(app.bean(JdbcTemplate.class)
                .execute((ConnectionCallback<Integer>) Connection::getTransactionIsolation));

        inTransaction(app, outer -> {
            payments(access).payAlone(ref, 10, look);
            outer.setRollbackOnly();
        });
        loseRedisRecord(app);
        pay(access);

        assertThat(isolation).hasValue(Connection.TRANSACTION_SERIALIZABLE);
        assertThat(effects()).isOne();
    }

    @Test
    void sqlErrorUnderASavepointCanBeRetriedInTheSameTransaction() {
        App app = apps.get(Access.JDBC);
        Payments payments = payments(Access.JDBC);
        Step badSql = () -> app.bean(JdbcTemplate.class).execute("insert into payment values (null, null, null)");

        inTransaction(app, outer -> {
            assertThatThrownBy(() -> payments.payNested(ref, 10, badSql))
                    .isInstanceOf(DataAccessException.class)
                    .hasMessageContaining("insert into payment");
            payments.payNested(ref, 10, Step.NOTHING);
        });
        loseRedisRecord(app);
        pay(Access.JDBC);

        assertThat(effects()).isOne();
    }

    @Test
    void nothingCommitsOnceTheRowHasBeenRolledBackUnderTheMethod() {
        App app = apps.get(Access.JDBC);
        Step swallowsADeadlock = () -> {
            app.bean(JdbcTemplate.class).execute("rollback");
            app.bean(Book.class).write(ref);
        };

        assertThatThrownBy(() -> inTransaction(
                        app,
                        outer -> assertThatIllegalStateException()
                                .isThrownBy(() -> payments(Access.JDBC).payInCallers(ref, 10, swallowsADeadlock))
                                .withMessageContaining("rolled back while it ran")))
                .hasMessageContaining("The ledger could not be written");

        assertThat(effects()).isZero();
    }

    @Test
    void methodThatCommittedPartWayAndNeverEndedIsUnknown() {
        App app = apps.get(Access.JDBC);
        Step commitsThenFails = () -> {
            app.bean(JdbcTemplate.class).execute("commit");
            Step.FAIL.run();
        };
        assertThatThrownBy(() -> payments(Access.JDBC).pay(ref, 10, commitsThenFails))
                .hasMessage("declined");

        assertRefused(IdempotentException.OutcomeUnknown.class, () -> pay(Access.JDBC));
        assertThat(effects()).isOne();
    }

    @Test
    void formerIdCostsTwoStatementsAndLeavesNoRow() {
        jdbc.update("delete from idempotent_ledger");
        assertThatThrownBy(() -> payments(Access.JDBC).payAs(null, ref, Step.FAIL))
                .hasMessage("declined");
        assertThat(rows()).as("its own, whose outcome is unknown").isOne();

        newReference();
        assertThat(apps.get(Access.JDBC).bean(CountedStatements.class).during(this::payWithFormerId))
                .isEqualTo(1 + 2 + 2);
        assertThat(rows()).isEqualTo(2);
    }

    @Test
    void rowUnderEitherIdStopsItsDuplicateAndAPlaceholderDoesNot() {
        jdbc.update("delete from idempotent_ledger");
        Payment first = payWithFormerId();
        assertSame(payWithFormerId(), first);

        String operation = Payments.class.getName() + ".payAs(java.security.Principal,java.lang.String,"
                + Step.class.getName() + ")";
        Hasher literal = Hasher.literal(List.of());
        String application = apps.get(Access.JDBC).bean(KeyFactory.class).application();
        Digest former = literal.digest(literal.digest(application, operation), null, "BUSINESS", null, List.of(ref));
        byte[] outcome = jdbc.queryForObject("select outcome from idempotent_ledger", byte[].class);
        // The rows of release 0.1 have no owner.
        Arrays.fill(outcome, 3, 11, (byte) 0);
        jdbc.update("update idempotent_ledger set id = ?, outcome = ?", former.toString(), outcome);
        assertSame(payWithFormerId(), first);
        assertThat(List.of(rows(), effects())).containsOnly(1);

        // The placeholders of release 0.2 have a random one.
        Arrays.fill(outcome, 3, 11, (byte) 7);
        jdbc.update("update idempotent_ledger set outcome = ?", (Object) outcome);
        Payment second = payWithFormerId();
        assertSame(payWithFormerId(), second);
        assertThat(effects()).isEqualTo(2);
    }

    /** Redis forgets the call at once. */
    private Payment payWithFormerId() {
        Payment payment = payments(Access.JDBC).payAs(null, ref, Step.NOTHING);
        assertThat(apps.get(Access.JDBC)
                        .bean(IdempotentTemplate.class)
                        .forget(IdempotentOptions.named(Payments.PAY_AS), ref))
                .isTrue();
        return payment;
    }

    @Test
    void largeResultIsReplayed() {
        String receipt = payments(Access.JDBC).payWithReceipt(ref, 500_000);
        loseRedisRecord(apps.get(Access.JDBC));

        assertThat(payments(Access.JDBC).payWithReceipt(ref, 500_000)).isEqualTo(receipt);
        assertThat(effects()).isOne();
    }

    @Test
    void resultThatCannotBeStoredReachesItsCallerAndKeepsItsRow() {
        Payments payments = payments(Access.JDBC);
        assertThat(payments.payWithReceipt(ref, 2_000_000)).hasSize(2_000_000);
        loseRedisRecord(apps.get(Access.JDBC));

        assertRefused(IdempotentException.ResultUnavailable.class, () -> payments.payWithReceipt(ref, 2_000_000));
        assertThat(effects()).isOne();
    }

    @Test
    void secondUseOfAChildInOneAttemptIsADuplicateInTheLedgerToo() {
        Payments payments = payments(Access.JDBC);
        payments.checkout(ref, () -> {
            int first = payments.payOrReject(ref);
            loseRedisRecord(apps.get(Access.JDBC));
            assertRefused(IdempotentException.Duplicate.class, () -> payments.payOrReject(ref));
            return first;
        });
        assertThat(effects()).isOne();
    }

    @Test
    void retriedParentGetsItsChildsResultFromTheLedger() {
        Payments payments = payments(Access.JDBC);
        AtomicInteger first = new AtomicInteger();
        assertThatThrownBy(() -> payments.checkout(ref, () -> {
                    first.set(payments.payOrReject(ref));
                    throw new IllegalStateException("later step");
                }))
                .hasMessage("later step");
        loseRedisRecord(apps.get(Access.JDBC));

        assertThat(payments.checkout(ref, () -> payments.payOrReject(ref))).isEqualTo(first.get());
        assertThat(effects()).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void needsAWritableTransactionBeforeTheMethodRuns(Access access) {
        assertThatIllegalStateException()
                .isThrownBy(() -> payments(access).payInCallers(ref, 10, Step.NOTHING))
                .withMessageContainingAll("Payments.payInCallers", "no transaction", "@Transactional");
        assertThatIllegalStateException()
                .isThrownBy(() -> payments(access).payReadOnly(ref))
                .withMessageContainingAll("Payments.payReadOnly", "read-only");
        assertThat(effects()).isZero();
    }

    @Test
    void missingTableIsNamedBeforeTheMethodRuns() {
        jdbc.execute("alter table idempotent_ledger rename to hidden");
        try {
            assertThatIllegalStateException()
                    .isThrownBy(() -> payments(Access.JDBC).pay(ref, 10, Step.FAIL))
                    .withMessageContainingAll("idempotent_ledger is missing", "ledger/schema-", "initialize-schema");
        } finally {
            jdbc.execute("alter table hidden rename to idempotent_ledger");
        }
        pay(Access.JDBC);
        assertThat(effects()).isOne();
    }
}
