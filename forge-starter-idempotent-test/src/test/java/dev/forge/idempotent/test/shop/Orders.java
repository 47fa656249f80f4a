package dev.forge.idempotent.test.shop;

import dev.forge.idempotent.Idempotent;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Has an interface, which must not cost it its mappings in a slice. */
@RestController
class Orders implements IntSupplier {
    private final AtomicInteger placed = new AtomicInteger();

    @Idempotent
    @PostMapping("/orders")
    public String place(@RequestBody String item) {
        return "order " + placed.incrementAndGet();
    }

    @Override
    public int getAsInt() {
        return placed.get();
    }
}
