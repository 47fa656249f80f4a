package dev.forge.idempotent.it.web;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import jakarta.servlet.ServletRequest;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** A guarded service. */
class Payments {

    private final Desk desk;

    Payments(Desk desk) {
        this.desk = desk;
    }

    @Idempotent(mode = Mode.REPLAY)
    public int charge(String item) {
        return desk.run();
    }

    @Idempotent(mode = Mode.REPLAY)
    public Mono<Integer> chargeLater(String item) {
        return Mono.fromFuture(desk);
    }

    @Idempotent(key = "#order", mode = Mode.REPLAY)
    public Mono<Integer> settle(String order) {
        return Mono.fromFuture(desk);
    }

    @Idempotent
    public Mono<Integer> outer(UUID id, @IdempotentIgnore Supplier<Mono<Integer>> inner) {
        return inner.get();
    }

    @Idempotent(key = "#order")
    public Mono<Integer> ship(String order) {
        return Mono.fromFuture(desk);
    }

    @Idempotent
    public int notified(ServletRequest request) {
        return desk.run();
    }

    @Idempotent
    public Mono<Integer> notified(ServerWebExchange exchange) {
        return Mono.fromFuture(desk);
    }

    @Idempotent(source = KeySource.HEADER)
    public int needsKey() {
        return desk.run();
    }

    @Idempotent(source = KeySource.TOKEN)
    public int needsToken() {
        return desk.run();
    }
}
