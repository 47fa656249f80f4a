package dev.forge.idempotent.call;

import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.EntryPoint;
import java.util.Arrays;
import java.util.Locale;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** A line for each call that ran, with a short digest of each part of its key. Two lines show why both calls ran. */
final class KeyLog {

    private static final Log log = LogFactory.getLog("dev.forge.idempotent.keys");

    /** Enough to tell two values apart. */
    private static final int LENGTH = 6;

    private KeyLog() {}

    /** Null unless the line is wanted. It must be asked before the method can change its arguments. */
    static @Nullable String partsOf(KeyFactory keys, CallKey key, KeyInputs inputs, EntryPoint entry) {
        if (!log.isDebugEnabled()) {
            return null;
        }
        // Other kinds of key may be there because the arguments or the request cannot be hashed.
        boolean derived = key.kind() == KeyKind.DERIVED;
        Object caller = derived
                ? Arrays.asList(
                        key.caller().identity(),
                        key.caller().proof(),
                        key.caller().address())
                : key.caller().identity();
        Object target = derived && key.request() != null ? key.request().target() : null;
        Object arguments =
                derived ? entry.content(inputs.arguments()) : key.fingerprint().arguments();
        return "caller=" + shortly(keys, caller)
                + " route=" + shortly(keys, Arrays.asList(entry.route(), entry.group(), target))
                + " arguments=" + shortly(keys, arguments);
    }

    static void ran(GuardedCall call, String outcome, String parts) {
        log.debug("Ran " + call.label().replaceAll("\\R|\\p{Cc}", "?") + " with "
                + call.key.kind().name().toLowerCase(Locale.ROOT) + " key " + call.digest() + ": " + outcome + ", "
                + parts);
    }

    private static String shortly(KeyFactory keys, @Nullable Object part) {
        return keys.digest("part", part, null).toString().substring(0, LENGTH);
    }
}
