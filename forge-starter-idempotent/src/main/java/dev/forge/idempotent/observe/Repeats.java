package dev.forge.idempotent.observe;

import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps a flood out of the log. In each period the first few equal lines are written, and the rest are counted. */
final class Repeats {

    static final int FIRST_FEW = 5;
    static final int MAX_DISTINCT = 1000;

    private static final Duration PERIOD = Duration.ofSeconds(10);

    private static final class Line {
        final String text;
        long count;

        Line(String text) {
            this.text = text;
        }
    }

    private final ObjLongConsumer<@Nullable String> summary;

    private Map<Object, Line> counts = new HashMap<>();
    private long others;

    /** {@code summary} is given a line and how often it was left out; or null, for those beyond {@link #MAX_DISTINCT}. */
    Repeats(ObjLongConsumer<@Nullable String> summary) {
        this.summary = summary;
    }

    /** The line to write, or null. Its text is made once for each identity, since in a flood that would be the main cost. */
    @SuppressWarnings("FutureReturnValueIgnored") // A summary that fails leaves nothing to undo.
    synchronized @Nullable String admit(Object identity, Supplier<String> text) {
        if (counts.isEmpty()) {
            Futures.after(PERIOD).thenRunAsync(this::sumUp, Futures.threadEach("log"));
        }
        Line line = counts.size() == MAX_DISTINCT
                ? counts.get(identity)
                : counts.computeIfAbsent(identity, first -> new Line(text.get()));
        if (line == null) {
            others++;
            return null;
        }
        return ++line.count <= FIRST_FEW ? line.text : null;
    }

    /** Ends the period. */
    void sumUp() {
        Map<Object, Line> ended;
        long endedOthers;
        synchronized (this) {
            ended = counts;
            endedOthers = others;
            counts = new HashMap<>();
            others = 0;
        }
        ended.values().forEach(line -> {
            if (line.count > FIRST_FEW) {
                summary.accept(line.text, line.count - FIRST_FEW);
            }
        });
        if (endedOthers > 0) {
            summary.accept(null, endedOthers);
        }
    }
}
