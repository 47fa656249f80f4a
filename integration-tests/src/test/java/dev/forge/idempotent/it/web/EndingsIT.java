package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.it.support.Servers;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Calls whose value or exception may be taken for a failure, when they have had their effect. */
@ExtendWith(OutputCaptureExtension.class)
class EndingsIT extends WebTest {

    private static final Map<Stack, App> APPS = new EnumMap<>(Stack.class);
    private static final RedisAdmin REDIS = new RedisAdmin(Servers.redis());

    private static App on(Stack stack) {
        return APPS.computeIfAbsent(
                stack,
                unused -> stack.of(
                                Cashier.class, Cashier.Retrying.class, KotlinResults.class, KotlinResultHandler.class)
                        .database(Database.H2)
                        .property("spring.application.name", "cashier-" + stack)
                        .start());
    }

    @AfterAll
    static void stop() {
        APPS.values().forEach(App::close);
        APPS.clear();
    }

    private static Cashier cashier() {
        return on(Stack.TOMCAT).bean(Cashier.class);
    }

    private static int rows(Stack stack, String no) {
        return on(stack)
                .bean(JdbcTemplate.class)
                .queryForObject("select count(*) from paid where no = ?", Integer.class, no);
    }

    private Http.Request request(Stack stack, String path, String no) {
        return asUser(on(stack).http(), path + "/" + no).header(KEY, no);
    }

    private static void loseRedisRecords(Stack stack) {
        App.awaitCompletions();
        assertThat(REDIS.list("KEYS", "idempotent:cashier-" + stack + ":*"))
                .isNotEmpty()
                .allSatisfy(key -> REDIS.run("DEL", key));
    }

    @OnBothStacks
    void successThatLooksLikeAFailureRunsOnce(Stack stack) {
        for (String path : Stream.of("created", "hidden", "ticket", "import", "accepted")
                .flatMap(answer -> Stream.of("/redis/" + answer, "/ledger/" + answer))
                .toList()) {
            String no = key + path.replace('/', '-');
            Http.Request request = request(stack, path, no);
            Response first = request.send();
            assertReplays(first, request.send());
            assertReplays(first, request.send());
            assertThat(rows(stack, no)).as(path).isOne();
        }
        assertReplays(
                request(stack, "/declared", key).send(),
                request(stack, "/declared", key).send());
    }

    @Test
    void serviceHasTheSameRuleAsAHandler() {
        for (String answer : List.of("failure", "hidden", "ticket", "import")) {
            cashier().service(key + answer, answer);
            cashier().service(key + answer, answer);
            assertThat(rows(Stack.TOMCAT, key + answer)).as(answer).isEqualTo(answer.equals("failure") ? 2 : 1);
        }
    }

    @OnBothStacks
    void guessedFailureThatHasCommittedInTheLedgerIsNotRunAgain(Stack stack, CapturedOutput log) {
        Http.Request request = request(stack, "/ledger/failure", key);
        assertRan(request.send());
        assertProblem(request.send(), 409, "outcome_unknown");
        loseRedisRecords(stack);
        assertProblem(request.send(), 409, "outcome_unknown");

        assertThat(rows(stack, key)).isOne();
        assertThat(log).contains("inLedger", "looks like a failure", "setRollbackOnly()");
    }

    @OnBothStacks
    void guessedFailureRunsAgainAfterARollbackOrWithoutTheLedger(Stack stack) {
        for (String path : List.of("/ledger/undone", "/redis/failure")) {
            assertRan(request(stack, path, key).send());
            assertRan(request(stack, path, key).send());
        }
        assertThat(rows(stack, key)).isEqualTo(2);
    }

    @OnBothStacks
    void exceptionThatCommitsLeavesItsOutcomeUnknown(Stack stack, CapturedOutput log) {
        for (String path : List.of("/checked/redis", "/checked/ledger")) {
            assertThat(request(stack, path, key).send().toString()).isEqualTo("502 declined");
            assertProblem(request(stack, path, key).send(), 409, "outcome_unknown");
        }
        loseRedisRecords(stack);
        assertProblem(request(stack, "/checked/ledger", key).send(), 409, "outcome_unknown");

        assertThat(rows(stack, key)).as("one for each handler").isEqualTo(2);
        assertThat(log).contains("failed with java.io.IOException", "rollbackFor");
    }

    @OnBothStacks
    void exceptionThatRollsBackFreesItsKey(Stack stack) {
        for (int i = 0; i < 2; i++) {
            assertThat(request(stack, "/checked/undone", key).send().toString()).isEqualTo("502 declined");
        }
        assertThat(rows(stack, key)).isZero();
    }

    @Test
    void exceptionInAJoinedTransactionEndsAsThatDoes() {
        TransactionTemplate caller = on(Stack.TOMCAT).bean(TransactionTemplate.class);
        caller.executeWithoutResult(status -> {
            assertDeclined(() -> cashier().checked(key));
            status.setRollbackOnly();
        });
        caller.executeWithoutResult(status -> assertDeclined(() -> cashier().checked(key)));

        assertUnknown(() -> cashier().checked(key));
        assertThat(rows(Stack.TOMCAT, key)).isOne();
    }

    @Test
    void methodThatCanHaveWrittenNothingInATransactionOfItsOwnFreesItsKey() {
        on(Stack.TOMCAT).bean(TransactionTemplate.class).executeWithoutResult(status -> {
            assertDeclined(() -> cashier().remote(key));
            assertDeclined(() -> cashier().remote(key));
        });
        assertDeclined(() -> cashier().remote(key));
        assertDeclined(() -> cashier().readOnly(key));
        assertDeclined(() -> cashier().readOnly(key));
    }

    @Test
    void retryingAdviceDoesNotWriteAgainAfterACommit() {
        assertDeclined(() -> cashier().retried(key));

        assertUnknown(() -> cashier().retried(key));
        assertThat(rows(Stack.TOMCAT, key)).isOne();
    }

    @Test
    void futureThatFailsAfterItsCommitIsNotRunAgain() {
        CompletableFuture<String> gateway = new CompletableFuture<>();
        CompletableFuture<String> first = cashier().later(key, gateway);
        gateway.completeExceptionally(new IllegalStateException("declined"));
        assertThatThrownBy(first::join).hasRootCauseMessage("declined");

        assertThatThrownBy(() -> cashier().later(key, gateway).join())
                .hasCauseInstanceOf(IdempotentException.OutcomeUnknown.class);
        assertThat(rows(Stack.TOMCAT, key)).isOne();
    }

    @OnBothStacks
    void kotlinsFailedResultCountsAsItsException(Stack stack) {
        for (String method : List.of("plain", "later", "suspending", "kept", "committed")) {
            desk.reset();
            Http.Request request = request(stack, "/kotlin/" + method, key);
            assertThat(request.send().text()).as(method).isEqualTo("declined");
            if (method.equals("kept") || method.equals("committed")) {
                assertProblem(request.send(), 409, "outcome_unknown");
            } else {
                assertThat(request.send().text()).as(method).isEqualTo("paid");
                assertProblem(request.send(), 409, "duplicate");
            }
        }
    }

    @OnBothStacks
    void fieldThatToStringGivesADefaultCounts(Stack stack) {
        assertThat(Stream.of("ann", "bob")
                        .map(payee -> asUser(on(stack).http(), "/transfers")
                                .json("{\"payee\":\"" + payee + "\"}")
                                .send()
                                .text()))
                .containsExactly("paid ann", "paid bob");
    }

    private static void assertDeclined(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(IOException.class);
    }

    private static void assertUnknown(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(IdempotentException.OutcomeUnknown.class);
    }
}
