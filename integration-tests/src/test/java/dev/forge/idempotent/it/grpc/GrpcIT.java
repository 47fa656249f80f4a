package dev.forge.idempotent.it.grpc;

import static dev.forge.idempotent.it.grpc.BankGrpc.DEBIT;
import static dev.forge.idempotent.it.grpc.BankGrpc.REFUND;
import static dev.forge.idempotent.it.grpc.BankGrpc.RELAY;
import static dev.forge.idempotent.it.grpc.BankGrpc.SCRIPTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.StringValue;
import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.it.grpc.BankGrpc.BankBlockingStub;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Retries;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.rpc.grpc.IdempotentGrpc;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.Status.Code;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.grpc.client.ChannelBuilderOptions;
import org.springframework.grpc.client.GrpcChannelFactory;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class GrpcIT {

    private static final ScriptedBank.Script SCRIPT = new ScriptedBank.Script();
    private static final Executor NEW_THREAD = task -> new Thread(task).start();
    private static App app;

    private final List<ManagedChannel> opened = new ArrayList<>();
    private final String key = UUID.randomUUID().toString();
    private final BankBlockingStub bank = stub(BankService.port(app), Map.of());
    private final BankBlockingStub keyed = bank.withOption(IdempotentGrpc.KEY, key);

    @BeforeAll
    static void start() {
        app = BankService.application(ScriptedBank.Application.class, Retries.class)
                .with(Feature.JDBC)
                .property("idempotent.redis.timeout", "10s")
                .property("idempotent.wait-for", "50s")
                .bean("script", SCRIPT)
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void reset() {
        SCRIPT.attempts.set(0);
        SCRIPT.runs.set(0);
        SCRIPT.work = () -> {};
    }

    @AfterEach
    void close() {
        opened.forEach(ManagedChannel::shutdownNow);
    }

    @Test
    void channelOfSpringsGivesEachCallAKeyOfItsOwn() {
        GrpcChannelFactory channels = app.bean(GrpcChannelFactory.class);
        String address = "127.0.0.1:" + BankService.port(app);
        var options = ChannelBuilderOptions.defaults().withInterceptors(List.of(new IdempotentGrpc()));
        var stub = BankGrpc.newBlockingStub(channels.createChannel(address, options));

        assertThat(stub.debit(StringValue.of(key)).getValue()).isEqualTo(key + " #1");
        assertThat(stub.debit(StringValue.of(key)).getValue()).isEqualTo(key + " #2");
    }

    @Test
    void duplicateGetsTheStoredMessageAndOtherArgumentsAConflict() {
        AtomicReference<Metadata> trailers = new AtomicReference<>();
        var watched = with("Idempotency-Key", key)
                .withInterceptors(MetadataUtils.newCaptureMetadataInterceptor(new AtomicReference<>(), trailers));

        assertThat(watched.call(DEBIT, "ann")).isEqualTo("ann #1");
        assertThat(trailers.get().get(header("idempotent-replayed"))).isNull();
        assertThat(watched.call(DEBIT, "ann")).isEqualTo("ann #1");
        assertThat(trailers.get().get(header("idempotent-replayed"))).isEqualTo("true");
        assertRefused(Code.FAILED_PRECONDITION, "conflict", () -> keyed.call(DEBIT, "bob"));
        assertThat(SCRIPT.runs).hasValue(1);
    }

    @Test
    void dryRunAnswersEveryCallItselfAndLeavesTheFirstOnRecord() {
        app.bean(GlobalSwitch.class).setDryRun(true);
        try {
            assertThat(List.of(
                            keyed.call(DEBIT, "ann"),
                            keyed.call(DEBIT, "ann"),
                            keyed.call(DEBIT, "bob"),
                            with("x-idempotent-token", key).call(BankGrpc.REDEEM, "a")))
                    .containsExactly("ann #1", "ann #2", "bob #3", "a #4");
        } finally {
            app.bean(GlobalSwitch.class).setDryRun(false);
        }
        assertThat(keyed.call(DEBIT, "ann")).isEqualTo("ann #1");
    }

    @Test
    void tokenIsSpentOnce() {
        var holder = with(
                "x-idempotent-token", app.bean(IdempotentTokenService.class).issue());
        var guesser = with("x-idempotent-token", key);

        assertThat(holder.call(BankGrpc.REDEEM, "a")).isEqualTo("a #1");
        assertRefused(Code.ALREADY_EXISTS, "duplicate", () -> holder.call(BankGrpc.REDEEM, "a"));
        assertRefused(Code.INVALID_ARGUMENT, "token_invalid", () -> guesser.call(BankGrpc.REDEEM, "a"));
        assertThat(SCRIPT.runs).hasValue(1);
    }

    @Test
    void messageOfDefaultsIsReplayed() {
        SCRIPT.answer = saying("");
        assertThat(List.of(keyed.call(SCRIPTED, ""), keyed.call(SCRIPTED, ""))).containsExactly("", "");
        assertThat(SCRIPT.runs).hasValue(1);
    }

    @Test
    void callersDoNotShareAKey() {
        assertThat(List.of("ann", "bob", "ann").stream()
                        .map(user -> with("x-user-id", user).withOption(IdempotentGrpc.KEY, key))
                        .map(stub -> stub.call(DEBIT, "a")))
                .containsExactly("a #1", "a #2", "a #1");
    }

    @Test
    void channelThatDidNotAskSendsNoKey() {
        ManagedChannel channel = ManagedChannelBuilder.forAddress("127.0.0.1", BankService.port(app))
                .usePlaintext()
                .build();
        opened.add(channel);
        var plain = BankGrpc.newBlockingStub(channel);

        plain.call(DEBIT, key);
        assertStatus(Code.ALREADY_EXISTS, "duplicate", () -> plain.call(DEBIT, key));
        assertStatus(Code.INVALID_ARGUMENT, "key_missing", () -> plain.call(REFUND, key));
        assertThat(SCRIPT.runs).hasValue(1);
    }

    @Test
    void malformedKeyIsRefusedByTheClientOrTheServer() {
        assertThatThrownBy(() -> bank.withOption(IdempotentGrpc.KEY, "订单").call(DEBIT, "a"))
                .isInstanceOf(IdempotentException.KeyInvalid.class);
        assertThat(SCRIPT.attempts).hasValue(0);
        assertRefused(
                Code.INVALID_ARGUMENT,
                "key_invalid",
                () -> with("idempotency-key", "k".repeat(256)).call(DEBIT, "a"));
    }

    @Test
    void retryAfterALostReplyGetsTheFirstResult() {
        try (TcpProxy link = new TcpProxy(BankService.port(app))) {
            SCRIPT.work = link::cut;

            assertThat(stub(link.port(), BankService.RETRYING).call(DEBIT, "a")).isEqualTo("a #1");
            assertThat(SCRIPT.attempts).hasValueGreaterThan(1);
            assertThat(SCRIPT.runs).hasValue(1);
        }
    }

    @Test
    void retriedMethodKeepsTheKeyOfEachCall() {
        List<String> receipts = app.bean(Retries.class)
                .failingTwiceAfter(() -> List.of(bank.call(DEBIT, "a"), bank.call(DEBIT, "a")), new AtomicInteger());

        assertThat(receipts).containsExactly("a #1", "a #2");
        assertThat(SCRIPT.attempts).hasValue(6);
    }

    @Test
    void hedgedAttemptsRunOnce() {
        SCRIPT.work = () -> until(() -> SCRIPT.attempts.get() == 3);

        assertThat(stub(BankService.port(app), BankService.HEDGING).call(DEBIT, "a"))
                .isEqualTo("a #1");
        assertThat(SCRIPT.runs).hasValue(1);
    }

    @Test
    void retryAfterAnErrorRunsAgain() {
        SCRIPT.answer = reply -> {
            SCRIPT.answer = saying("paid");
            rollBack();
            reply.onError(Status.UNAVAILABLE.asException());
        };

        assertThat(stub(BankService.port(app), BankService.RETRYING).call(SCRIPTED, "a"))
                .isEqualTo("paid");
        assertThat(SCRIPT.attempts).hasValue(2);
    }

    @Test
    void callThatOutlivesItsDeadlineIsRecorded() {
        SCRIPT.work = () -> until(Context.current()::isCancelled);
        ThrowingCallable hurried =
                () -> keyed.withDeadlineAfter(300, TimeUnit.MILLISECONDS).call(DEBIT, "a");
        assertStatus(Code.DEADLINE_EXCEEDED, null, hurried);
        // On a busy machine a call can time out before it has reached the method.
        until(() -> SCRIPT.runs.get() > 0 || catchThrowable(hurried) == null);

        assertThat(keyed.call(DEBIT, "a")).isEqualTo("a #1");
    }

    @Test
    void cancelledCallHoldsItsKeyUntilAnotherThreadAnswers() {
        CompletableFuture<ServerCallStreamObserver<StringValue>> held = new CompletableFuture<>();
        CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
        SCRIPT.answer = reply -> {
            var call = (ServerCallStreamObserver<StringValue>) reply;
            call.setOnCancelHandler(() -> cancelled.complete(call.isCancelled()));
            held.complete(call);
        };
        try (Context.CancellableContext client = Context.current().withCancellation()) {
            NEW_THREAD.execute(client.wrap(() -> {
                var unused = catchThrowable(() -> keyed.call(SCRIPTED, "a"));
            }));
            until(held::isDone);
        }
        assertThat(cancelled).succeedsWithin(Duration.ofMinutes(1)).isEqualTo(true);
        assertRefused(Code.ABORTED, "in_progress", () -> keyed.call(SCRIPTED, "a"));

        saying("paid").accept(held.join());

        assertThat(keyed.call(SCRIPTED, "a")).isEqualTo("paid");
        assertThat(SCRIPT.runs).hasValue(1);
    }

    @Test
    void errorWhoseTransactionCommitsIsNotRunAgain() {
        SCRIPT.answer = reply -> reply.onError(Status.NOT_FOUND.asException());
        assertStatus(Code.NOT_FOUND, null, () -> keyed.call(SCRIPTED, "a"));

        assertStatus(Code.FAILED_PRECONDITION, "outcome_unknown", () -> keyed.call(SCRIPTED, "a"));
        assertThat(SCRIPT.runs).hasValue(1);
    }

    @Test
    void errorFromAnotherThreadFreesTheKeyAndItsAnswerIsReplayed() {
        SCRIPT.answer =
                later(reply -> reply.onError(Status.NOT_FOUND.asException())).andThen(reply -> rollBack());
        assertStatus(Code.NOT_FOUND, null, () -> keyed.call(SCRIPTED, "a"));

        SCRIPT.answer = later(saying("paid"));
        assertThat(List.of(keyed.call(SCRIPTED, "a"), keyed.call(SCRIPTED, "a")))
                .containsExactly("paid", "paid");
        assertThat(SCRIPT.runs).hasValue(2);
    }

    @Test
    void answerIsNotSentIfItsTransactionFailsToCommit() {
        SCRIPT.answer = saying("lost")
                .andThen(reply -> onTransaction(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        throw new IllegalStateException("A constraint is violated");
                    }
                }));
        assertStatus(Code.INTERNAL, null, () -> keyed.call(SCRIPTED, "a"));

        SCRIPT.answer = saying("paid");
        assertThat(keyed.call(SCRIPTED, "a")).isEqualTo("paid");
    }

    @Test
    void failureAfterTheCommitLeavesTheAnswerForTheRetry() {
        SCRIPT.answer = saying("paid")
                .andThen(reply -> onTransaction(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        throw new IllegalStateException("The mail is not sent");
                    }
                }));
        assertStatus(Code.INTERNAL, null, () -> keyed.call(SCRIPTED, "a"));

        assertThat(keyed.call(SCRIPTED, "a")).isEqualTo("paid");
        assertThat(SCRIPT.runs).hasValue(1);
    }

    @Test
    void unlessJudgesTheMessageAndKeepOnTheErrorsCause() {
        SCRIPT.answer = saying("declined");
        assertThat(keyed.call(SCRIPTED, "a")).isEqualTo("declined");

        SCRIPT.answer = reply ->
                reply.onError(Status.DATA_LOSS.withCause(new IOException()).asException());
        assertStatus(Code.DATA_LOSS, null, () -> keyed.call(SCRIPTED, "a"));
        assertRefused(Code.FAILED_PRECONDITION, "outcome_unknown", () -> keyed.call(SCRIPTED, "a"));
        assertThat(SCRIPT.runs).hasValue(2);
    }

    @Test
    void asyncMethodHasTheKeyOfItsCall() {
        assertThat(List.of(keyed.call(REFUND, "a"), keyed.call(REFUND, "a"))).containsExactly("a #1", "a #1");
    }

    @Test
    void guardedServiceKnowsTheCallerOnThisThreadAndOnSpringsExecutor() {
        var refunds = app.bean(ScriptedBank.Refunds.class);
        Executor executor = app.context().getBean("applicationTaskExecutor", Executor.class);
        Map<String, Consumer<StreamObserver<StringValue>>> ways = Map.of(
                "here",
                reply -> saying(refunds.refund("here" + key)).accept(reply),
                "there",
                reply -> CompletableFuture.runAsync(
                                () -> saying(refunds.refund("there" + key)).accept(reply), executor)
                        .exceptionally(failure -> {
                            reply.onError(failure);
                            return null;
                        })
                        .join());
        ways.forEach((way, answer) -> {
            SCRIPT.answer = answer;
            String first = with("x-user-id", "ann").call(RELAY, "");

            assertRefused(
                    Code.FAILED_PRECONDITION,
                    "conflict",
                    () -> with("x-user-id", "bob").call(RELAY, ""));
            assertThat(with("x-user-id", "ann").call(RELAY, "")).isEqualTo(first);
        });
        assertThat(SCRIPT.runs).hasValue(2);
    }

    @Test
    void outageOfAServiceThatFailsClosedIsUnavailable() {
        SCRIPT.answer = reply -> {
            throw ErrorCode.STORE_UNAVAILABLE.exception("Redis is down").withReference("of-the-service");
        };
        assertRefused(Code.UNAVAILABLE, "store_unavailable", () -> bank.call(RELAY, ""));
    }

    private BankBlockingStub stub(int port, Map<String, ?> serviceConfig) {
        ManagedChannel channel = BankService.channel(port, serviceConfig);
        opened.add(channel);
        return BankGrpc.newBlockingStub(channel).withDeadlineAfter(2, TimeUnit.MINUTES);
    }

    private BankBlockingStub with(String name, String value) {
        Metadata headers = new Metadata();
        headers.put(header(name), value);
        return bank.withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers));
    }

    private static Metadata.Key<String> header(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }

    private static Consumer<StreamObserver<StringValue>> saying(String text) {
        return reply -> {
            reply.onNext(StringValue.of(text));
            reply.onCompleted();
        };
    }

    /** Answers on another thread, once the method and its transaction have ended. */
    private static Consumer<StreamObserver<StringValue>> later(Consumer<StreamObserver<StringValue>> answer) {
        return reply -> ((ServerCallStreamObserver<StringValue>) reply)
                .setOnReadyHandler(() -> NEW_THREAD.execute(() -> answer.accept(reply)));
    }

    private static void rollBack() {
        TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
    }

    private static void onTransaction(TransactionSynchronization step) {
        TransactionSynchronizationManager.registerSynchronization(step);
    }

    private static void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    private static void assertRefused(Code status, String code, ThrowingCallable call) {
        assertThat(assertStatus(status, code, call).getCause())
                .isInstanceOfSatisfying(IdempotentException.class, refusal -> {
                    assertThat(refusal.code()).isEqualTo(code);
                    assertThat(refusal.reference()).isNotBlank();
                });
    }

    private static StatusRuntimeException assertStatus(Code status, String code, ThrowingCallable call) {
        StatusRuntimeException failure = catchThrowableOfType(StatusRuntimeException.class, call);
        assertThat(failure).isNotNull();
        assertThat(failure.getStatus().getCode()).as("%s", failure).isEqualTo(status);
        assertThat(failure.getTrailers().get(header("idempotent-code"))).isEqualTo(code);
        assertThat(failure.getTrailers().containsKey(header("idempotent-reference")))
                .isEqualTo(code != null);
        return failure;
    }
}
