package dev.forge.idempotent.observe;

import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What would have become of calls that ran in a dry run, and how long after their first calls they came. */
final class DryRunCounts {

    /** How long after the first call had ended. A duplicate of a running call is under a second. */
    enum After {
        UNDER_1S,
        UNDER_10S,
        UNDER_1M,
        LONGER,
        UNKNOWN;

        static After of(@Nullable Duration time) {
            if (time == null) {
                return UNKNOWN;
            }
            long seconds = time.toSeconds();
            return seconds < 1 ? UNDER_1S : seconds < 10 ? UNDER_10S : seconds < 60 ? UNDER_1M : LONGER;
        }

        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    record Series(String operation, String outcome, After after) {}

    private final Map<Series, LongAdder> counts = new ConcurrentHashMap<>();
    private final List<BiConsumer<Series, LongAdder>> registries = new CopyOnWriteArrayList<>();

    void count(Series series) {
        LongAdder count = counts.get(series);
        (count != null ? count : add(series)).increment();
    }

    /** Hands over each series, now and later. */
    synchronized void exportTo(BiConsumer<Series, LongAdder> registry) {
        registries.add(registry);
        counts.forEach(registry);
    }

    /** By operation, outcome and time. */
    SortedMap<String, Map<String, Map<String, Long>>> summary() {
        SortedMap<String, Map<String, Map<String, Long>>> summary = new TreeMap<>();
        counts.entrySet().stream()
                .sorted(Comparator.comparing(each -> each.getKey().after()))
                .forEach(each -> summary.computeIfAbsent(each.getKey().operation(), unused -> new TreeMap<>())
                        .computeIfAbsent(each.getKey().outcome(), unused -> new LinkedHashMap<>())
                        .put(each.getKey().after().label(), each.getValue().sum()));
        return summary;
    }

    private synchronized LongAdder add(Series series) {
        LongAdder made = new LongAdder();
        LongAdder known = counts.putIfAbsent(series, made);
        if (known != null) {
            return known;
        }
        registries.forEach(registry -> registry.accept(series, made));
        return made;
    }
}
