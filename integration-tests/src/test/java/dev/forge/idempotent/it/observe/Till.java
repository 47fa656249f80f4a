package dev.forge.idempotent.it.observe;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.OnUnavailable;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Operations of each kind of key. Each answers with the number of its run, among those of both instances. */
@RestController
class Till {

    record Order(String item, int amount) {}

    private final AtomicInteger runs;

    Till(AtomicInteger runs) {
        this.runs = runs;
    }

    @Idempotent
    @PostMapping("/shops/{shop}/orders")
    public Map<String, Integer> order(@PathVariable String shop, @RequestBody Order order) {
        return Map.of("run", runs.incrementAndGet());
    }

    @Idempotent(name = "checkout", source = KeySource.TOKEN)
    @PostMapping("/checkout")
    public Map<String, Integer> checkout() {
        return Map.of("run", runs.incrementAndGet());
    }

    @Idempotent(name = "keyed", source = KeySource.HEADER)
    @PostMapping("/keyed")
    public Map<String, Integer> keyed() {
        return Map.of("run", runs.incrementAndGet());
    }

    @Idempotent(
            name = "pay",
            key = "#order.item()",
            mode = Mode.REPLAY,
            waitFor = "1h",
            onUnavailable = OnUnavailable.FAIL)
    @PostMapping("/pay")
    public int pay(@RequestBody Order order) {
        return runs.incrementAndGet();
    }

    @Idempotent(name = "book", key = "#id", mode = Mode.REPLAY, ledger = true)
    @Transactional
    public int book(String id) {
        return runs.incrementAndGet();
    }

    @Idempotent(name = "around", key = "#id", mode = Mode.REPLAY, waitFor = "1h")
    public Object around(String id, @IdempotentIgnore Supplier<?> body) {
        return body.get();
    }

    @Idempotent(name = "forward", key = "#id")
    public String forward(String id) {
        return IdempotentContext.childKey("bank");
    }

    @Idempotent(name = "strict", enabled = "true", dryRun = "false")
    public int strict(String id) {
        return runs.incrementAndGet();
    }

    @Idempotent(name = "trial", key = "#id", dryRun = "true")
    public int trial(String id) {
        return runs.incrementAndGet();
    }

    @Idempotent(name = "broken", key = "#id.substring(99)", condition = "#id.charAt(1) != null")
    public int broken(String id) {
        return runs.incrementAndGet();
    }
}
