package dev.forge.idempotent.observe;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * Health, apart from the types that differ between the Boot lines. It sends no command, so it never hangs.
 *
 * @param failClosed whether an outage refuses calls by default
 */
record StoreHealth(Engine engine, GlobalSwitch globalSwitch, boolean failClosed) {

    /** Hands the status code and the details to what makes Boot's health of them. */
    <T> T report(BiFunction<String, Map<String, Object>, T> health) {
        Optional<String> outage = engine.outage().filter(reason -> globalSwitch.needsStore());
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("enabled", globalSwitch.isOn());
        details.put("degraded", outage.isPresent());
        outage.ifPresent(reason -> details.put("reason", reason));
        details.put("unconfirmed", engine.unconfirmed());
        return health.apply(outage.isPresent() && failClosed ? "DOWN" : "UP", details);
    }
}
