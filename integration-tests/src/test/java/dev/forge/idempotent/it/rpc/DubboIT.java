package dev.forge.idempotent.it.rpc;

import static dev.forge.idempotent.it.rpc.Journal.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.StringValue;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.AppProcess;
import dev.forge.idempotent.it.support.Retries;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.dubbo.common.stream.StreamObserver;
import org.apache.dubbo.rpc.RpcContext;
import org.apache.dubbo.rpc.RpcException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.Advised;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Two provider instances on both protocols, and consumers that call them in turn. */
class DubboIT {
    private static final Dubbo FIRST = new Dubbo();
    private static final Dubbo SECOND = new Dubbo();
    private static final Map<String, Accounts> KEYED = new HashMap<>();
    private static final Map<String, Accounts> PLAIN = new HashMap<>();
    /** The instance that each attempt reached, and left, whether it ran or not. */
    private static final List<Dubbo> ARRIVED = new CopyOnWriteArrayList<>();

    private static final List<Dubbo> LEFT = new CopyOnWriteArrayList<>();
    private static List<App> providers;

    private final String account = UUID.randomUUID().toString();
    private final String key = UUID.randomUUID().toString();

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @ValueSource(strings = {"dubbo", "tri"})
    @interface OnBothProtocols {}

    @BeforeAll
    static void start() {
        providers = List.of(start(FIRST), start(SECOND));
        for (String protocol : List.of("dubbo", "tri")) {
            KEYED.put(protocol, Dubbo.reference(Accounts.class, both(protocol), r -> r.setFilter("idempotency-key")));
            PLAIN.put(protocol, Dubbo.reference(Accounts.class, both(protocol), r -> {}));
        }
    }

    private static App start(Dubbo instance) {
        App app = Dubbo.startApart(instance.provider(AccountsProvider.Export.class));
        ((Advised) app.bean(Accounts.class)).addAdvice(0, (MethodInterceptor) invocation -> {
            ARRIVED.add(instance);
            try {
                return invocation.proceed();
            } finally {
                LEFT.add(instance);
            }
        });
        return app;
    }

    @AfterAll
    static void stop() {
        Dubbo.closeReferences();
        providers.forEach(App::close);
    }

    @BeforeEach
    void reset() {
        Journal.waitUntil(() -> LEFT.size() == ARRIVED.size());
        Journal.reset();
        ARRIVED.clear();
        LEFT.clear();
    }

    @OnBothProtocols
    void providerSlowerThanTheTimeoutRunsOnceAndItsResultArrives(String protocol) {
        Accounts impatient = Dubbo.reference(Accounts.class, both(protocol), reference -> {
            reference.setFilter("idempotency-key,one-timeout");
            reference.setTimeout(1500);
        });
        Journal.doing(() -> Journal.waitUntil(() -> ARRIVED.size() > 1));

        assertThat(impatient.debit(account, 5)).isEqualTo(account + " #1");

        assertThat(ARRIVED).contains(FIRST, SECOND);
        assertThat(Journal.effects()).containsExactly(account);
    }

    @Test
    void retriedMethodKeepsTheKeyOfEachCall() {
        try (App consumer = App.of(Retries.class).start()) {
            Supplier<List<String>> debits = () -> KEYED.values().stream()
                    .map(accounts -> accounts.debit(account, 5))
                    .toList();

            assertThat(consumer.bean(Retries.class).failingTwiceAfter(debits, new AtomicInteger()))
                    .containsExactly(account + " #1", account + " #2");
            assertThat(ARRIVED).hasSize(6);
        }
    }

    @OnBothProtocols
    void forksOfACallShareItsKey(String protocol) {
        Accounts forking = Dubbo.reference(Accounts.class, both(protocol), reference -> {
            reference.setFilter("idempotency-key");
            reference.setCluster("forking");
        });

        for (int call = 1; call <= 30; call++) {
            if (call % 2 == 0) {
                attach("Idempotency-Key", UUID.randomUUID());
            }
            assertThat(forking.debit(account, 5)).isEqualTo(account + " #" + call);
        }
        // The call returns with its first fork, so nothing says whether the other is sent.
        Journal.waitUntil(() -> ARRIVED.size() > 30 && LEFT.size() == ARRIVED.size());
        assertThat(Journal.effects()).hasSize(30);
    }

    @OnBothProtocols
    void failureEnvelopeFreesItsKeyUnlessItHoldsAResult(String protocol) {
        Accounts accounts = PLAIN.get(protocol);
        accounts.decline(account, "");
        accounts.decline(account, "");
        accounts.decline(account, "receipt");

        assertThatThrownBy(() -> accounts.decline(account, "receipt"))
                .isInstanceOf(IdempotentException.Duplicate.class);
        assertThat(Journal.effects()).hasSize(3);
    }

    @OnBothProtocols
    void dryRunRunsEveryCallAndLeavesTheFirstOnRecord(String protocol) {
        Accounts accounts = KEYED.get(protocol);
        providers.forEach(app -> app.bean(GlobalSwitch.class).setDryRun(true));
        try {
            assertThat(List.of(
                            withKey(accounts).debit(account, 5),
                            withKey(accounts).debit(account, 5),
                            withKey(accounts).debit(account, 6)))
                    .containsExactly(account + " #1", account + " #2", account + " #3");
        } finally {
            providers.forEach(app -> app.bean(GlobalSwitch.class).setDryRun(false));
        }
        assertThat(withKey(accounts).debit(account, 5)).isEqualTo(account + " #1");
        assertThatThrownBy(() -> withKey(accounts).debit(account, 6))
                .isInstanceOfSatisfying(IdempotentException.Conflict.class, refusal -> {
                    assertThat(refusal.reference()).isNotBlank();
                    assertThat(refusal.getMessage()).doesNotContain("reference");
                });
    }

    @OnBothProtocols
    void twoDeliberateEqualCallsRunTwice(String protocol) {
        Accounts accounts = KEYED.get(protocol);
        accounts.debit(account, 5);
        accounts.debit(account, 5);
        accounts.debitLater(account, 5).join();
        accounts.debitLater(account, 5).join();

        assertThat(Journal.effects()).hasSize(4);
    }

    @OnBothProtocols
    void callersKeyIsKeptForOneCallWhateverItsTypeOrTheNamesCase(String protocol) {
        Accounts accounts = KEYED.get(protocol);
        String first = withKey(accounts).debit(account, 5);
        attach("Idempotency-Key", UUID.fromString(key));

        assertThat(accounts.debit(account, 5)).isEqualTo(first);
        assertThat(accounts.debit(account, 5)).isEqualTo(account + " #2");
    }

    @OnBothProtocols
    void futureIsReplayedAndItsKeyIsNotLeftOnTheThread(String protocol) {
        Accounts accounts = KEYED.get(protocol);
        Journal.doing(() -> Journal.waitUntil(() -> LEFT.size() == 3));
        CompletableFuture<String> first = withKey(accounts).debitLater(account, 5);
        CompletableFuture<String> duplicate = withKey(accounts).debitLater(account, 5);
        assertThat(accounts.keySeen()).isNotEqualTo(key);

        assertThat(List.of(first.join(), duplicate.join())).containsOnly(account + " #1");
        assertThatThrownBy(withKey(accounts).debitLater(account, 6)::join)
                .hasCauseInstanceOf(IdempotentException.Conflict.class);
    }

    @OnBothProtocols
    void futureThatTakesOverFromAFailedOneStillSeesItsAttachments(String protocol) {
        Journal.doing(() -> {
            Journal.waitUntil(() -> LEFT.size() == 2);
            failOnce();
        });
        attach("tenant-id", "acme");
        CompletableFuture<String> first = withKey(KEYED.get(protocol)).debitLater(account, 5);
        Journal.waitUntil(() -> Journal.effects().size() == 1);
        attach("tenant-id", "acme");
        CompletableFuture<String> second = withKey(KEYED.get(protocol)).debitLater(account, 5);

        assertThatThrownBy(first::join).hasMessageContaining("declined");
        assertThat(second.join()).isEqualTo("acme/" + account + " #2");
    }

    @OnBothProtocols
    void outcomeWrittenToAnAsyncContextIsTheOneThatCounts(String protocol) {
        Accounts accounts = KEYED.get(protocol);
        Journal.doing(DubboIT::failOnce);
        assertThatThrownBy(() -> withKey(accounts).debitInAsyncContext(account)).hasMessageContaining("declined");

        assertThat(withKey(accounts).debitInAsyncContext(account)).isEqualTo(account + " #2");
        assertThat(withKey(accounts).debitInAsyncContext(account)).isEqualTo(account + " #2");
    }

    @OnBothProtocols
    @ExtendWith(OutputCaptureExtension.class)
    void keyReusedWithOtherArgumentsIsAConflictAndIsNotRetried(String protocol, CapturedOutput log) {
        withKey(KEYED.get(protocol)).debit(account, 5);

        assertRefused("conflict", () -> withKey(KEYED.get(protocol)).debit(account, 6));
        assertThat(ARRIVED).hasSize(2);
        assertThat(log).doesNotContain("undeclared exception");
        assertThat(Journal.effects()).hasSize(1);
    }

    @Test
    void protobufMessagesAreReplayedAndRefusedOverTriple() {
        Accounts accounts = KEYED.get("tri");
        StringValue first = withKey(accounts).debitProtobuf(StringValue.of(account));

        assertThat(withKey(accounts).debitProtobuf(StringValue.of(account))).isEqualTo(first);
        assertRefused("conflict", () -> withKey(accounts).debitProtobuf(StringValue.of("other")));
        assertThatThrownBy(accounts.debitProtobufLater(first)::join)
                .hasCauseInstanceOf(IdempotentException.KeyMissing.class);
        assertThat(ARRIVED).hasSize(4);
    }

    @OnBothProtocols
    void malformedKeyIsNeverSent(String protocol) {
        Map.of("订单1", "key_invalid", "k".repeat(256), "key_invalid", " ", "key_missing")
                .forEach((malformed, code) -> {
                    attach("idempotency-key", malformed);
                    assertRefused(code, () -> KEYED.get(protocol).debit(account, 5));
                });

        assertThat(ARRIVED).isEmpty();
    }

    @OnBothProtocols
    void consumerWithoutOurFiltersReadsTheCodeInTheMessageAndDoesNotRetry(String protocol) {
        Accounts foreign = Dubbo.reference(Accounts.class, both(protocol), r -> r.setFilter("-idempotent-consumer"));
        attach("idempotency-key", "k".repeat(256));

        assertThatThrownBy(() -> foreign.debit(account, 5))
                .isExactlyInstanceOf(RuntimeException.class)
                .hasMessageStartingWith("[idempotent:key_invalid] The Idempotency-Key is too long");
        assertThat(ARRIVED).hasSize(1);
        assertThat(Journal.effects()).isEmpty();
    }

    @OnBothProtocols
    void referenceThatDidNotAskSendsNoKeyAndGetsADerivedOne(String protocol) {
        Accounts accounts = PLAIN.get(protocol);
        assertThat(accounts.keySeen()).isEqualTo("none");
        accounts.debit(account, 5);

        assertRefused("duplicate", () -> accounts.debit(account, 5));
    }

    @OnBothProtocols
    void keyGoesNeitherDownstreamNorToNestedGuards(String protocol) {
        Accounts accounts = KEYED.get(protocol);

        assertThat(withKey(accounts).keySeen()).isEqualTo(key);
        assertThat(withKey(accounts).keySeenDownstream(SECOND.url(protocol))).isEqualTo("none");
        assertThat(accounts.debitAndNotify(account)).isEqualTo("mail %s #1, text %<s #2".formatted(account));
    }

    @OnBothProtocols
    void businessKeyOnTheInterfaceIsReplayedToItsOwnCallerAlone(String protocol) {
        Accounts accounts = KEYED.get(protocol);
        for (int i = 0; i < 2; i++) {
            attach("X-User-Id", "1");
            assertThat(accounts.pay(account, 5)).isEqualTo(account + " #1");
        }

        attach("X-User-Id", "2");
        assertRefused("conflict", () -> accounts.pay(account, 5));
    }

    @OnBothProtocols
    void tokenIsSpentOnceAsAnAttachmentOrAnArgument(String protocol) {
        Accounts accounts = PLAIN.get(protocol);
        String attached = accounts.issueToken();
        String passed = accounts.issueToken();
        attach("X-Idempotent-Token", attached);
        accounts.redeem(account);
        accounts.redeemWith(passed, account);

        attach("idempotentToken", attached);
        assertRefused("duplicate", () -> accounts.redeem(account));
        assertRefused("duplicate", () -> accounts.redeemWith(passed, account));
        assertRefused("token_invalid", () -> accounts.redeemWith("made-up", account));
        assertRefused("key_missing", () -> accounts.redeem(account));
        assertThat(Journal.effects()).hasSize(2);
    }

    @Test
    void chainWhoseMiddleCrashesDebitsEachAccountOnce() {
        Dubbo crashing = new Dubbo();
        Dubbo healthy = new Dubbo();
        try (AppProcess doomed = middle(crashing).property("crash", true).spawn();
                App survivor = Dubbo.startApart(middle(healthy))) {
            Bills first = Dubbo.reference(Bills.class, crashing.url("tri"), reference -> {});
            Bills second = Dubbo.reference(Bills.class, healthy.url("dubbo"), r -> r.setFilter("idempotency-key"));
            attach("idempotency-key", key);
            assertThatThrownBy(() -> first.split(List.of("a", "b"))).isInstanceOf(RpcException.class);
            assertThat(doomed.awaitExit()).isEqualTo(BillsProvider.CRASHED);
            assertThat(Journal.effects()).containsExactly("a");

            attach("idempotency-key", key);
            assertThat(second.split(List.of("a", "b"))).containsExactly("a #1", "b #2");

            assertThat(second.split(List.of("a", "b"))).containsExactly("a #3", "b #4");
        }
    }

    @Test
    void streamingMethodFailsAtStartUp() {
        assertThatThrownBy(App.of(Streaming.class)::start).hasMessageContainingAll("Streaming.watch", "StreamObserver");
    }

    static class Streaming {
        @Idempotent(key = "#account")
        void watch(String account, StreamObserver<String> balances) {}
    }

    private static App.Builder middle(Dubbo instance) {
        return instance.provider(BillsProvider.Export.class)
                .property("accounts.url", both("dubbo"))
                .property("idempotent.lease", "2s");
    }

    private static String both(String protocol) {
        return FIRST.url(protocol) + ";" + SECOND.url(protocol);
    }

    private static void failOnce() {
        Journal.doing(() -> {});
        throw new IllegalStateException("declined");
    }

    private Accounts withKey(Accounts accounts) {
        attach("idempotency-key", key);
        return accounts;
    }

    private static void attach(String name, Object value) {
        RpcContext.getClientAttachment().setObjectAttachment(name, value);
    }
}
