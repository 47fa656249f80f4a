package dev.forge.idempotent.it.twin;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.Mode;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** The guarded methods that steps call, one for each {@link Step.Kind}, blocking and reactive. */
class Services {

    @Idempotent
    public String derived(String name, @IdempotentIgnore Supplier<String> body) {
        return body.get();
    }

    @Idempotent(mode = Mode.REPLAY)
    public String derivedReplaying(String name, @IdempotentIgnore Supplier<String> body) {
        return body.get();
    }

    @Idempotent(key = "#key")
    public String business(String key, @IdempotentIgnore Supplier<String> body) {
        return body.get();
    }

    @Idempotent(key = "#key", mode = Mode.REPLAY)
    public String businessReplaying(String key, @IdempotentIgnore Supplier<String> body) {
        return body.get();
    }

    @Idempotent
    public Mono<String> derivedMono(String name, @IdempotentIgnore Mono<String> body) {
        return body;
    }

    @Idempotent(mode = Mode.REPLAY)
    public Mono<String> derivedReplayingMono(String name, @IdempotentIgnore Mono<String> body) {
        return body;
    }

    @Idempotent(key = "#key")
    public Mono<String> businessMono(String key, @IdempotentIgnore Mono<String> body) {
        return body;
    }

    @Idempotent(key = "#key", mode = Mode.REPLAY)
    public Mono<String> businessReplayingMono(String key, @IdempotentIgnore Mono<String> body) {
        return body;
    }
}
