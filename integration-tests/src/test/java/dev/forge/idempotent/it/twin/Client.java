package dev.forge.idempotent.it.twin;

import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.it.twin.Program.Entry;
import dev.forge.idempotent.it.twin.Program.Fault;
import dev.forge.idempotent.it.twin.Program.KeyKind;
import dev.forge.idempotent.it.twin.Program.Retry;
import dev.forge.idempotent.it.twin.Program.Sequel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Plays a program on one twin: the first operation with its fault and retry, and then the sequel. */
final class Client {

    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("twin.patience-seconds", 60));

    private static final int MAX_RUNS = 100;

    private static final String CONFLICT = "conflict";

    static final String TRIPPED = "tripped";

    /** What a call ends with if one of its steps is a duplicate. It must not be {@code duplicate}, since the call is none. */
    static final String STEP_REFUSED = CONFLICT;

    static final String CANCELLED = "cancelled";
    private static final String IN_PROGRESS = "in_progress";
    private static final String DUPLICATE = "duplicate";

    enum Part {
        /** For the unguarded twin: each operation once. */
        REFERENCE,
        NO_DUPLICATES,
        /** Copies of each call race with it, and one more follows it. */
        DUPLICATES,
        /** For both twins in a dry run: the fault, the retry and the copies are all real work. */
        DRY_RUN
    }

    /**
     * @param answers what the client was told, for each operation
     * @param effects what was committed
     */
    record Outcome(List<List<String>> answers, List<String> effects) {}

    private final Twin twin;
    private final Program program;
    private final Part part;
    private final Trial trial;
    private final Sender sender;

    private Client(Twin twin, Program program, Part part) {
        this.twin = twin;
        this.program = program;
        this.part = part;
        trial = new Trial(program, part != Part.REFERENCE);
        sender = new Sender(twin, trial);
    }

    static Outcome play(Twin twin, Program program, Part part) {
        return new Client(twin, program, part).play();
    }

    /** Whether a client may be told this in place of the unguarded twin's answer. */
    static boolean mayDiffer(String answer, Program program, Part part, boolean isFirstOperation) {
        Set<String> refusals = Set.of(IN_PROGRESS, DUPLICATE);
        // Calls from threads that know no caller may be those of two users, and so share no result under a derived key.
        boolean mayBeStranger = program.entry() == Entry.SERVICE && program.key() == KeyKind.REPLAYING;
        if (part == Part.DUPLICATES && (refusals.contains(answer) || (mayBeStranger && answer.equals(CONFLICT)))) {
            return true;
        }
        if (!isFirstOperation || program.faultIsFinal()) {
            return false;
        }
        // The retry of a cancelled call is a duplicate if that went on.
        return program.fault() == Fault.CANCELLATION
                ? answer.equals(CANCELLED) || refusals.contains(answer)
                : answer.equals(TRIPPED) && program.retry() == Retry.SENDER;
    }

    private Outcome play() {
        try {
            List<List<String>> answers = new ArrayList<>();
            answers.add(operation(trial.order(1), program.fault()));
            if (program.sequel() != Sequel.NONE) {
                trial.beginSequel();
                if (program.sequel() == Sequel.SAME_KEY) {
                    sender.free(trial.order(1));
                }
                answers.add(operation(trial.order(program.sequel() == Sequel.SAME_KEY ? 1 : 2), Fault.NONE));
            }
            return new Outcome(answers, twin.effects.take(trial));
        } finally {
            trial.end();
            twin.age(Twin.PAST_EVERYTHING);
        }
    }

    private List<String> operation(String order, Fault fault) {
        List<String> answers = new ArrayList<>();
        if (fault == Fault.CANCELLATION) {
            answers.add(sendAndCancel(order));
        } else {
            List<CompletableFuture<String>> copies = Stream.generate(() -> sender.send(order))
                    .limit(part == Part.DUPLICATES || (part == Part.DRY_RUN && fault == Fault.NONE) ? 3 : 1)
                    .toList();
            copies.forEach(copy -> answers.add(answerTo(copy)));
        }
        boolean failed = Set.of(TRIPPED, CANCELLED, IN_PROGRESS).containsAll(answers);
        if (failed && fault != Fault.NONE && program.retry() == Retry.SENDER) {
            sendUntilSettled(order, answers);
        }
        sender.drain();
        until(() -> trial.ended.get() == trial.begun.get());
        if (part == Part.DUPLICATES || part == Part.DRY_RUN) {
            sendUntilSettled(order, answers);
            sender.drain();
        }
        return answers;
    }

    private String sendAndCancel(String order) {
        CompletableFuture<String> call = sender.send(order);
        answerTo(CompletableFuture.anyOf(trial.paused, call).thenApply(either -> ""));
        boolean cancelled = call.cancel(true);
        trial.resumed.complete(null);
        return cancelled ? CANCELLED : answerTo(call);
    }

    /** A method that is told {@code in_progress} by its own steps, run after run, would be told so for ever. */
    private void sendUntilSettled(String order, List<String> answers) {
        until(() -> {
            String answer = answerTo(sender.send(order));
            return (!answer.equals(IN_PROGRESS) || trial.begun.get() > MAX_RUNS) && answers.add(answer);
        });
    }

    private static String answerTo(CompletableFuture<String> call) {
        return call.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .exceptionally(Sender::answerIn)
                .join();
    }

    static void until(Callable<Boolean> condition) {
        await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2))
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .until(condition);
    }
}
