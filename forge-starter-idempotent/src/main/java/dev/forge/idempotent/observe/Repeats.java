package dev.forge.idempotent.observe;

import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** Keeps a flood out of the log. In each period the first few equal lines are written, and the rest are counted. */
final class Repeats {

    static final int FIRST_FEW = 5;
    static final int MAX_DISTINCT = 1000;

    private static final Duration PERIOD = Duration.ofSeconds(10);

    private final ObjLongConsumer<@Nullable String> summary;

    private Map<String, Long> counts = new HashMap<>();
    private long others;

    /** {@code summary} is given a line and how often it was left out; or null, for those beyond {@link #MAX_DISTINCT}. */
    Repeats(ObjLongConsumer<@Nullable String> summary) {
        this.summary = summary;
    }

    /** Whether to write this line. */
    @SuppressWarnings("FutureReturnValueIgnored") // A summary that fails leaves nothing to undo.
    synchronized boolean admit(String line) {
        if (counts.isEmpty()) {
            Futures.after(PERIOD).thenRunAsync(this::sumUp, Futures.threadEach("log"));
        }
        if (counts.size() == MAX_DISTINCT && !counts.containsKey(line)) {
            others++;
            return false;
        }
        return counts.merge(line, 1L, Long::sum) <= FIRST_FEW;
    }

    /** Ends the period. */
    void sumUp() {
        Map<String, Long> ended;
        long endedOthers;
        synchronized (this) {
            ended = counts;
            endedOthers = others;
            counts = new HashMap<>();
            others = 0;
        }
        ended.forEach((line, count) -> {
            if (count > FIRST_FEW) {
                summary.accept(line, count - FIRST_FEW);
            }
        });
        if (endedOthers > 0) {
            summary.accept(null, endedOthers);
        }
    }
}
