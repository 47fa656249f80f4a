package dev.forge.idempotent.test.shop;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.OnUnavailable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Service;

@Service
class Payments {
    private final AtomicInteger charges = new AtomicInteger();

    @Idempotent(key = "#order", expire = "1h")
    public int charge(String order) {
        return charges.incrementAndGet();
    }

    @Idempotent(key = "#order", onUnavailable = OnUnavailable.FAIL)
    public void refund(String order) {}

    @Idempotent(key = "#order", fingerprint = "none")
    public CompletableFuture<String> ship(String order, CompletableFuture<String> carrier) {
        return carrier;
    }
}
