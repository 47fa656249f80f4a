package dev.forge.idempotent.it.twin;

import static java.util.stream.Collectors.joining;

import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.it.twin.Program.Transaction;
import dev.forge.idempotent.it.twin.Trial.Place;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Runs a program's steps on R2DBC, as {@link BlockingWork} does on JDBC. */
class ReactiveWork {

    private final Services services;
    private final Effects effects;

    ReactiveWork(Services services, Effects effects) {
        this.services = services;
        this.effects = effects;
    }

    Mono<String> run(String order) {
        Trial trial = Trial.of(order);
        Mono<String> body = body(trial.start(0), "order", trial.program.steps());
        IdempotentContext call = IdempotentContext.current();
        return (trial.program.transaction() == Transaction.INSIDE ? effects.inTransaction(body) : body)
                .doOnError(trial::compensates, failure -> {
                    effects.undo(trial.start(0));
                    if (call != null) {
                        call.undoSteps();
                    }
                })
                .doFirst(trial.begun::incrementAndGet)
                .doFinally(signal -> trial.ended.incrementAndGet());
    }

    private Mono<String> body(Place place, String name, List<Step> steps) {
        return Flux.range(0, steps.size())
                .concatMap(i -> steps.get(i) instanceof Step.Call call
                        ? loop(place, i, call)
                        : Mono.fromFuture(place.trial().reach((Step.Trip) steps.get(i)), true)
                                .then(Mono.<String>empty()))
                .collect(joining(" ", name + "(", ")"))
                .delayUntil(result -> effects.adding(place, name));
    }

    private Flux<String> loop(Place place, int index, Step.Call call) {
        Flux<Place> turns = Flux.range(0, call.times()).map(turn -> place.at(index, turn));
        return switch (call.where()) {
            case HERE -> turns.concatMap(inner -> call(inner, call));
            case EXECUTOR -> turns.concatMap(inner -> elsewhere(inner, call));
            case PARALLEL -> turns.flatMapSequential(inner -> elsewhere(inner, call));
        };
    }

    private Mono<String> elsewhere(Place place, Step.Call call) {
        return Mono.defer(() -> call(place, call)).subscribeOn(Schedulers.boundedElastic());
    }

    private Mono<String> call(Place place, Step.Call call) {
        Mono<String> body = Mono.defer(() -> Mono.justOrEmpty(place.trial().earlierResult(call)))
                .switchIfEmpty(body(place, call.name(), call.steps()));
        return switch (call.kind()) {
            case DERIVED -> services.derivedMono(call.name(), body);
            case DERIVED_REPLAYING -> services.derivedReplayingMono(call.name(), body);
            case BUSINESS -> services.businessMono(place.path(), body);
            case BUSINESS_REPLAYING -> services.businessReplayingMono(place.path(), body);
        };
    }
}
