package dev.forge.idempotent.it.twin;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.twin.Program.Entry;
import dev.forge.idempotent.it.twin.Program.KeyKind;
import dev.forge.idempotent.it.twin.Program.Retry;
import dev.forge.idempotent.it.twin.Program.Transaction;
import java.lang.reflect.Method;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.scheduling.SchedulingAwareRunnable;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Mono;

/** Sends an order through its program's entry. */
final class Sender {

    private static final Executor CALLERS = Executors.newCachedThreadPool(task -> {
        Thread caller = new Thread(task, "twin-caller");
        caller.setDaemon(true);
        return caller;
    });

    private final Twin twin;
    private final Trial trial;
    private final Program program;
    private int sent;

    Sender(Twin twin, Trial trial) {
        this.twin = twin;
        this.trial = trial;
        program = trial.program;
    }

    /** The future has the result, or the code of a refusal. To cancel it is to cancel the call, or to hang up. */
    CompletableFuture<String> send(String order) {
        App instance = nextInstance();
        return switch (program.entry()) {
            case SERVICE -> call(instance, order);
            case TEMPLATE -> blocking(() -> execute(instance, order));
            case MVC, WEBFLUX -> post(instance, order);
            case LISTENER -> {
                instance.bean(Listeners.class).send(program, order);
                yield CompletableFuture.completedFuture("sent");
            }
        };
    }

    /** Waits for the work on the messages that were sent. */
    void drain() {
        if (program.entry() == Entry.LISTENER) {
            nextInstance().bean(Listeners.class).drain(program);
        }
    }

    /** Frees the key of an order that is done, in the way that its entry has. */
    void free(String order) {
        if (program.key() == KeyKind.EXCLUSIVE) {
            return;
        }
        IdempotentTemplate template = templateOf(nextInstance());
        if (program.entry() == Entry.TEMPLATE && template != null) {
            App.awaitCompletions();
            template.forget(options(), order);
        } else {
            // With no annotation there is no expire, and a message is known for as long as its steps are.
            twin.age(program.key() == KeyKind.NONE ? Twin.PAST_EVERYTHING : Twin.PAST_EXPIRE);
        }
    }

    /** A retry or a duplicate reaches the other instance, where that has the entry. */
    private App nextInstance() {
        return twin.instances.get(
                switch (program.entry()) {
                    case MVC, LISTENER -> 0;
                    case WEBFLUX -> 1;
                    case SERVICE, TEMPLATE -> sent++ % twin.instances.size();
                });
    }

    @SuppressWarnings("unchecked") // The style names the method's return type.
    private CompletableFuture<String> call(App instance, String order) {
        Supplier<Object> method = () -> ReflectionUtils.invokeMethod(
                accessible(Entries.methodOf(program)), instance.bean(Entries.class), order);
        return switch (program.style()) {
            case VALUE -> blocking(() -> (String) method.get());
            case FUTURE -> (CompletableFuture<String>) method.get();
            case MONO -> {
                Mono<String> call = Mono.defer(() -> (Mono<String>) method.get());
                yield (program.transaction() == Transaction.AROUND
                                ? twin.effects.inTransaction(call.doOnNext(result -> trial.beforeCallersCommit()))
                                : call)
                        .toFuture();
            }
        };
    }

    private static Method accessible(String name) {
        Method method = ReflectionUtils.findMethod(Entries.class, name, String.class);
        ReflectionUtils.makeAccessible(method);
        return method;
    }

    private CompletableFuture<String> blocking(Supplier<String> call) {
        Supplier<String> inTransaction = () -> twin.effects.inTransaction(() -> {
            String result = call.get();
            trial.beforeCallersCommit();
            return result;
        });
        // A thread that may have lost its user is refused the results of an earlier call's steps, under a derived key.
        Executor caller = program.retry() == Retry.SENDER ? task -> CALLERS.execute(new Job(task)) : CALLERS;
        return CompletableFuture.supplyAsync(
                program.transaction() == Transaction.AROUND ? inTransaction : call, caller);
    }

    private record Job(Runnable task) implements SchedulingAwareRunnable {
        @Override
        public void run() {
            task.run();
        }
    }

    private String execute(App instance, String order) {
        Supplier<String> work = () -> instance.bean(BlockingWork.class).run(order, 0);
        IdempotentTemplate template = templateOf(instance);
        return template == null ? work.get() : template.execute(options(), order, null, String.class, work);
    }

    /** Null in the unguarded twin. */
    static IdempotentTemplate templateOf(App instance) {
        return instance.context().getBeanProvider(IdempotentTemplate.class).getIfAvailable();
    }

    private IdempotentOptions options() {
        return IdempotentOptions.named("order")
                .withMode(program.key() == KeyKind.EXCLUSIVE ? Mode.EXCLUSIVE : Mode.REPLAY)
                .withExpire(DurationStyle.detectAndParse(Twin.EXPIRE));
    }

    private CompletableFuture<String> post(App instance, String order) {
        Http.Request request = instance.http()
                .post("/" + Entries.methodOf(program))
                .header("Authorization", "Bearer ann")
                .body("text/plain", BodyPublishers.ofString(order));
        if (program.key() == KeyKind.CLIENT) {
            request.header("Idempotency-Key", order);
        }
        return request.sendAsync()
                .thenApply(response ->
                        response.text().contains("\"code\"") ? (String) response.json("$.code") : response.text());
    }

    /** What the sender is told by an exception, in the words of an HTTP response. */
    static String answerIn(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        if (cause instanceof IdempotentException refusal) {
            return refusal.code();
        }
        return cause instanceof Trial.Tripped ? cause.getMessage() : cause.toString();
    }
}
