package dev.forge.idempotent.observe;

import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Integration.Guard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Counts since the start. Each guarded method has its own. The template takes any name, also one made from a request,
 * so only the first of those do, and the rest are counted together.
 */
public final class Statistics implements Observer, Integration {

    static final String OTHER = "other";
    static final int MAX_UNDECLARED = 100;

    final LongAdder lostLeases = new LongAdder();
    final LongAdder lostRecords = new LongAdder();
    final LongAdder outages = new LongAdder();
    final DryRunCounts dryRun = new DryRunCounts();

    private final Set<String> declared = ConcurrentHashMap.newKeySet();
    private final Map<String, Tally> tallies = new ConcurrentHashMap<>();
    private final List<Function<String, Tally.Meters>> registries = new ArrayList<>();
    private volatile int undeclared;

    /** Hears of every guarded method, those of lazy beans too, and adds nothing to its calls. */
    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        declare(method.name());
        return next;
    }

    void declare(String operation) {
        declared.add(operation);
    }

    @Override
    public void called(String operation, @Nullable Digest key, String outcome) {
        of(operation).count(outcome);
    }

    @Override
    public void wouldStop(Stop stop, @Nullable Duration after) {
        dryRun.count(new DryRunCounts.Series(of(stop.operation()).name, stop.outcome(), DryRunCounts.After.of(after)));
    }

    /** Whether it is a name that was given to the template, and has counts of its own. */
    boolean isOfTemplate(String operation) {
        return tallies.containsKey(operation) && !declared.contains(operation);
    }

    @Override
    public void timed(String operation, long overheadNanos) {
        of(operation).time(overheadNanos);
    }

    @Override
    public void leaseLost(String operation, Digest key) {
        lostLeases.increment();
    }

    @Override
    public void recordLost(Digest key) {
        lostRecords.increment();
    }

    @Override
    public void outageStarted(String reason) {
        outages.increment();
    }

    /** Gives each operation, now and later, the meters that this makes for its name. */
    synchronized void exportTo(Function<String, Tally.Meters> registry) {
        registries.add(registry);
        tallies.values().forEach(tally -> tally.exportTo(registry.apply(tally.name)));
    }

    SortedMap<String, Map<String, Long>> counts() {
        SortedMap<String, Map<String, Long>> counts = new TreeMap<>();
        declared.forEach(operation -> counts.put(operation, Map.of()));
        tallies.forEach((operation, tally) -> counts.put(operation, tally.counts()));
        return counts;
    }

    private Tally of(String operation) {
        Tally tally = tallies.get(operation);
        if (tally == null && !hasRoom(operation)) {
            tally = tallies.get(OTHER);
        }
        return tally != null ? tally : add(operation);
    }

    private boolean hasRoom(String operation) {
        return declared.contains(operation) || (undeclared < MAX_UNDECLARED && !OperationNames.isTooLong(operation));
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Written under the lock alone.
    private synchronized Tally add(String operation) {
        String name = tallies.containsKey(operation) || hasRoom(operation) ? operation : OTHER;
        Tally known = tallies.get(name);
        if (known != null) {
            return known;
        }
        if (!name.equals(operation)) {
            LogFactory.getLog(Statistics.class)
                    .warn("IdempotentTemplate was given more than " + MAX_UNDECLARED + " operation names or a very"
                            + " long one, so the rest are counted as '" + OTHER + "'. Put what varies in the key.");
        } else if (!declared.contains(name)) {
            undeclared++;
        }
        Tally tally = new Tally(OperationNames.printable(name));
        registries.forEach(registry -> tally.exportTo(registry.apply(tally.name)));
        tallies.put(name, tally);
        return tally;
    }
}
