package dev.forge.idempotent.it.twin;

import static java.util.stream.Collectors.joining;

import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.it.twin.Program.Transaction;
import dev.forge.idempotent.it.twin.Step.Where;
import dev.forge.idempotent.it.twin.Trial.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.springframework.beans.factory.annotation.Qualifier;

/** Runs a program's steps on JDBC. The result names every step, so that a wrong replay shows in it. */
class BlockingWork {

    private final Services services;
    private final Effects effects;
    private final Executor executor;

    BlockingWork(Services services, Effects effects, @Qualifier("workers") Executor executor) {
        this.services = services;
        this.effects = effects;
        this.executor = executor;
    }

    String run(String order, int part) {
        Trial trial = Trial.of(order);
        Supplier<String> body = () -> body(trial.start(part), "order", trial.program.steps());
        trial.begun.incrementAndGet();
        try {
            return trial.program.transaction() == Transaction.INSIDE ? effects.inTransaction(body) : body.get();
        } catch (RuntimeException failure) {
            if (trial.compensates(failure)) {
                effects.undo(trial.start(part));
                IdempotentContext.stepsUndone();
            }
            throw failure;
        } finally {
            trial.ended.incrementAndGet();
        }
    }

    CompletableFuture<String> start(String order) {
        return CompletableFuture.supplyAsync(() -> run(order, 0), executor);
    }

    private String body(Place place, String name, List<Step> steps) {
        List<CompletableFuture<String>> results = new ArrayList<>();
        for (int i = 0; i < steps.size(); i++) {
            if (steps.get(i) instanceof Step.Call call) {
                results.addAll(loop(place, i, call));
            } else {
                place.trial().reach((Step.Trip) steps.get(i)).join();
            }
        }
        effects.add(place, name);
        return results.stream().map(CompletableFuture::join).collect(joining(" ", name + "(", ")"));
    }

    private List<CompletableFuture<String>> loop(Place place, int index, Step.Call call) {
        List<CompletableFuture<String>> turns = new ArrayList<>();
        for (int turn = 0; turn < call.times(); turn++) {
            Place inner = place.at(index, turn);
            turns.add(CompletableFuture.supplyAsync(
                    () -> call(inner, call), call.where() == Where.HERE ? Runnable::run : executor));
            if (call.where() != Where.PARALLEL) {
                turns.get(turn).join();
            }
        }
        CompletableFuture.allOf(turns.toArray(CompletableFuture<?>[]::new)).join();
        return turns;
    }

    private String call(Place place, Step.Call call) {
        Supplier<String> body =
                () -> place.trial().earlierResult(call).orElseGet(() -> body(place, call.name(), call.steps()));
        return switch (call.kind()) {
            case DERIVED -> services.derived(call.name(), body);
            case DERIVED_REPLAYING -> services.derivedReplaying(call.name(), body);
            case BUSINESS -> services.business(place.path(), body);
            case BUSINESS_REPLAYING -> services.businessReplaying(place.path(), body);
        };
    }
}
