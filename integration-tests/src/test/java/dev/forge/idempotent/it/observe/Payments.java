package dev.forge.idempotent.it.observe;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentEvent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.context.event.EventListener;

/** Guarded operations, and a listener that fails after it has heard each event. */
class Payments {

    private final AtomicInteger runs = new AtomicInteger();
    private final Queue<IdempotentEvent> heard = new ConcurrentLinkedQueue<>();

    @Idempotent(name = "pay", key = "#order", mode = Mode.REPLAY)
    public String pay(String order, int cents) {
        if (cents < 0) {
            throw new IllegalArgumentException("negative");
        }
        return "secret receipt " + runs.incrementAndGet();
    }

    @Idempotent(name = "refund", key = "{#order, #line}")
    public void refund(String order, int line) {}

    @Idempotent(name = "rehearse", key = "#order", dryRun = "true")
    public void rehearse(String order) {}

    @Idempotent(name = "vote", key = "#poll", scope = Scope.CALLER)
    public void vote(String poll) {}

    @Idempotent(name = "ship", key = "#order", fingerprint = "none")
    public CompletableFuture<String> ship(String order, CompletableFuture<String> carrier) {
        return carrier;
    }

    @EventListener
    public void hear(IdempotentEvent event) {
        heard.add(event);
        throw new IllegalStateException("A listener's own fault");
    }

    public <E> List<E> heard(Class<E> type) {
        return heard.stream().filter(type::isInstance).map(type::cast).toList();
    }
}
