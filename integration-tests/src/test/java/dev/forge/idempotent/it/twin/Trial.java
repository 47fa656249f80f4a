package dev.forge.idempotent.it.twin;

import dev.forge.idempotent.it.twin.Program.Fault;
import dev.forge.idempotent.it.twin.Program.Sequel;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** One program's run on one twin. Calls carry only an order number, by which the application finds its trial. */
final class Trial {

    private static final Map<String, Trial> OPEN = new ConcurrentHashMap<>();
    private static final AtomicInteger MADE = new AtomicInteger();

    final String id = "t" + MADE.incrementAndGet();
    final Program program;

    /** Ends when the work has reached the place at which it is to be cancelled. */
    final CompletableFuture<Void> paused = new CompletableFuture<>();

    final CompletableFuture<Void> resumed = new CompletableFuture<>();

    /** How often the body of the entry's method has begun and ended. */
    final AtomicInteger begun = new AtomicInteger();

    final AtomicInteger ended = new AtomicInteger();

    private final boolean guarded;
    private final AtomicBoolean armed;
    private final AtomicInteger visits = new AtomicInteger();
    private volatile int operation = 1;

    Trial(Program program, boolean guarded) {
        this.program = program;
        this.guarded = guarded;
        armed = new AtomicBoolean((guarded || program.faultIsFinal()) && program.fault() != Fault.NONE);
        OPEN.put(id, this);
    }

    static Trial of(String order) {
        return OPEN.get(order.substring(0, order.indexOf('-')));
    }

    String order(int number) {
        return id + "-" + number;
    }

    /** Where the steps of the current operation begin. Each part of a split message is an operation of its own. */
    Place start(int part) {
        return new Place(this, id + "/" + (program.sequel() == Sequel.SHARED_STEPS ? 1 : operation) + "." + part);
    }

    /**
     * Stands in for the guard on the unguarded twin, at a step that the first operation has done under this business key.
     * Empty for any other step.
     */
    Optional<String> earlierResult(Step.Call call) {
        if (guarded || operation == 1 || program.sequel() != Sequel.SHARED_STEPS) {
            return Optional.empty();
        }
        return switch (call.kind()) {
            case DERIVED, DERIVED_REPLAYING -> Optional.empty();
            case BUSINESS_REPLAYING -> Optional.of(call.result());
            case BUSINESS -> throw new Tripped(Client.STEP_REFUSED);
        };
    }

    void beginSequel() {
        armed.set(false);
        operation = 2;
    }

    /** What the work waits for at this step: nothing, its failure, or the client's cancellation. */
    CompletableFuture<Void> reach(Step.Trip trip) {
        if (visits.incrementAndGet() != trip.visit() || !armed.getAndSet(false)) {
            return CompletableFuture.completedFuture(null);
        }
        if (program.fault() == Fault.CANCELLATION) {
            paused.complete(null);
            return resumed;
        }
        return CompletableFuture.failedFuture(new Tripped(Client.TRIPPED));
    }

    boolean compensates(Throwable failure) {
        return program.fault() == Fault.COMPENSATION && isFault(failure);
    }

    static boolean isFault(Throwable failure) {
        return Sender.answerIn(failure).equals(Client.TRIPPED);
    }

    void beforeCallersCommit() {
        if (program.fault() == Fault.ROLLBACK && armed.getAndSet(false)) {
            throw new Tripped(Client.TRIPPED);
        }
    }

    void end() {
        resumed.complete(null);
        OPEN.remove(id);
    }

    /** One call among the steps. Its path is the same in a retry, and so can be its business key. */
    record Place(Trial trial, String path) {

        Place at(int step, int turn) {
            return new Place(trial, path + "/" + step + "." + turn);
        }
    }

    /** The program's own failure. */
    static final class Tripped extends RuntimeException {
        private static final long serialVersionUID = 1;

        Tripped(String message) {
            super(message, null, false, false);
        }
    }
}
