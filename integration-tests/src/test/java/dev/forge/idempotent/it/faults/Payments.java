package dev.forge.idempotent.it.faults;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.OnUnavailable;
import java.util.function.Supplier;

/** One operation behind three doors. The caller hands in the work. */
class Payments {

    @Idempotent(name = "pay", key = "#key", fingerprint = "none", mode = Mode.REPLAY, waitFor = "0s", lease = "5m")
    public String pay(String key, Supplier<String> work) {
        return work.get();
    }

    @Idempotent(
            name = "pay",
            key = "#key",
            fingerprint = "none",
            mode = Mode.REPLAY,
            waitFor = "0s",
            lease = "5m",
            onUnavailable = OnUnavailable.FAIL)
    public String payOrFail(String key, Supplier<String> work) {
        return work.get();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "none", mode = Mode.REPLAY, waitFor = "1m", lease = "300ms")
    public String payOnShortLease(String key, Supplier<String> work) {
        return work.get();
    }
}
