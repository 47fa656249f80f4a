package dev.forge.idempotent.observe;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.spi.RecordStore.Eviction;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * Health, apart from the types that differ between the Boot lines. It sends no command, so it never hangs.
 *
 * @param failClosed whether an outage refuses calls by default
 * @param encrypted whether stored results are
 */
record StoreHealth(
        Engine engine, Statistics statistics, GlobalSwitch globalSwitch, boolean failClosed, boolean encrypted) {

    /** Hands the status code and the details to what makes Boot's health of them. */
    <T> T report(BiFunction<String, Map<String, Object>, T> health) {
        Optional<String> outage = engine.outage().filter(reason -> globalSwitch.needsStore());
        Map<String, Object> details = new LinkedHashMap<>();
        details.putAll(SwitchRefresh.describe(globalSwitch));
        details.put("encrypted", encrypted);
        details.put("degraded", outage.isPresent());
        outage.ifPresent(reason -> details.put("reason", reason));
        details.put("unconfirmed", engine.unconfirmed());
        details.put("lostRecords", statistics.lostRecords.sum());
        Eviction eviction = engine.eviction();
        details.put("evictedKeys", eviction.keys());
        if (eviction.policy() != null) {
            details.put("evictionPolicy", eviction.policy());
        }
        return health.apply(outage.isPresent() && failClosed ? "DOWN" : "UP", details);
    }
}
