package dev.forge.idempotent.observe;

import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.spi.Digest;
import java.time.Duration;
import java.util.Arrays;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The log: operations and key digests, never a payload. */
final class LogObserver implements Observer, AutoCloseable {

    private static final Log duplicates = LogFactory.getLog("dev.forge.idempotent.duplicates");
    private static final Log log = LogFactory.getLog("dev.forge.idempotent.store");

    private final Repeats duplicateLines = new Repeats((what, more) -> duplicates.info(
            more + " more duplicates " + (what == null ? "with other keys" : what) + " were not logged one by one"));
    private final Repeats lossLines =
            new Repeats((what, more) -> log.warn("The idempotency store had lost " + more + " more records"));

    @Override
    public void stopped(Stop stop) {
        write(Observer.isDuplicate(stop.outcome()) ? "Duplicate " : "Refusal ", stop, stop.outcome(), "");
    }

    @Override
    public void wouldStop(Stop stop, @Nullable Duration after) {
        write(
                "Dry run ",
                stop,
                "would be " + stop.outcome(),
                after == null ? "" : ", " + after.toMillis() + " ms after the first call");
    }

    private void write(String kind, Stop stop, String outcome, String more) {
        if (!duplicates.isInfoEnabled()) {
            return;
        }
        // The reference stands for the operation, whose name can be of any length.
        Object identity = Arrays.asList(stop.reference(), stop.key(), outcome, stop.cause(), stop.route());
        String what = duplicateLines.admit(identity, () -> describe(stop, outcome));
        if (what != null) {
            duplicates.info(kind + what + more);
        }
    }

    private static String describe(Stop stop, String outcome) {
        return OperationNames.printable("of " + stop.operation())
                + (stop.key() == null ? "" : " with key " + stop.key()) + ": " + outcome
                + (stop.cause() == null ? "" : " (" + OperationNames.printable(stop.cause()) + ")")
                + (stop.route() == null ? "" : ", route " + OperationNames.printable(stop.route()))
                + ", reference " + stop.reference();
    }

    @Override
    public void recordLost(Digest key) {
        if (lossLines.admit("", () -> "") != null) {
            log.warn("The idempotency store had lost the record of key " + key
                    + ", by a restart, a failover, an eviction or a flush."
                    + " This instance has written it back. Duplicates of older calls can run again.");
        }
    }

    @Override
    public void handOverDelayed(int records, Duration patience) {
        log.warn("The idempotency store may lack " + records
                + " records that only this instance can give it. The shutdown waits" + " for up to "
                + patience.toMillis() + " ms more (idempotent.unconfirmed.shutdown-timeout).");
    }

    @Override
    public void close() {
        duplicateLines.sumUp();
        lossLines.sumUp();
    }

    @Override
    public void leaseLost(String operation, Digest key) {
        log.warn("A call of " + OperationNames.printable(operation) + " lost its lease on key " + key
                + ", so it may have run twice");
    }

    @Override
    public void recoveryStarted(Duration window) {
        log.info("The idempotency store may have restarted or failed over. This instance writes back its records of"
                + " the last " + window.toSeconds() + " seconds. If older ones are lost, their duplicates run again.");
    }

    @Override
    public void outageStarted(String reason) {
        log.warn("The idempotency store is unavailable (" + reason + "). Calls are guarded within this instance alone,"
                + " or refused where they fail closed.");
    }

    @Override
    public void outageContinues(Duration duration, long affected, long dropped) {
        log.warn("The idempotency store is still unavailable" + counts(duration, affected, dropped));
    }

    @Override
    public void outageEnded(Duration duration, long affected, long dropped) {
        log.info("The idempotency store is back" + counts(duration, affected, dropped));
    }

    private static String counts(Duration duration, long affected, long dropped) {
        return " after " + duration.toMillis() + " ms: " + affected + " calls affected, " + dropped
                + " records dropped";
    }
}
