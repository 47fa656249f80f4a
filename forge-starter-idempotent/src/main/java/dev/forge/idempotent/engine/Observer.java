package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.Digest;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hears what happens. It can be called on an I/O thread, so it must not block, throw or run the application's code. */
public interface Observer {

    String EXECUTED = "executed";
    String FAILED = "failed";
    String REPLAYED = "replayed";
    String DEGRADED = "degraded";
    String UNGUARDED = "unguarded";

    /**
     * A call that is refused or replayed.
     *
     * @param key null if it has none
     * @param cause what a conflict is about, or why a call in a dry run has no key
     */
    record Stop(
            String operation,
            @Nullable Digest key,
            String outcome,
            String reference,
            @Nullable String route,
            @Nullable String cause) {}

    /** Tells all of them. One that throws fails no call. */
    static Observer of(List<Observer> all) {
        return new CompositeObserver(all);
    }

    /** Whether a call with this outcome met another call's record. */
    static boolean isDuplicate(String outcome) {
        return switch (outcome) {
            case REPLAYED, "duplicate", "in_progress", "conflict", "result_unavailable", "outcome_unknown" -> true;
            default -> false;
        };
    }

    /** Who hears how the call ends that begins on this thread now. It may end on any other. */
    default Observer forCall() {
        return this;
    }

    /**
     * A call has ended.
     *
     * @param key null if none could be made
     * @param outcome one of the constants here, or an error's code
     */
    default void called(String operation, @Nullable Digest key, String outcome) {}

    /** Follows {@link #called}, for a call that was refused or replayed. */
    default void stopped(Stop stop) {}

    /**
     * A call runs only because this is a dry run.
     *
     * @param after how long ago the first call ended: zero if it is running, and null if there is none or that is not known
     */
    default void wouldStop(Stop stop, @Nullable Duration after) {}

    /** What guarding added to a call, without the time that it waited for another. */
    default void timed(String operation, long overheadNanos) {}

    /** The store no longer had a running call's record, so another call may have run too. */
    default void leaseLost(String operation, Digest key) {}

    /** The store may have restarted or failed over, so this instance writes back the records of its last {@code window}. */
    default void recoveryStarted(Duration window) {}

    /** The store had lost a finished call's record, and this instance writes it back. Older ones may be gone for good. */
    default void recordLost(Digest key) {}

    /** The application is stopping, and waits for up to {@code patience} more to hand this many records to the store. */
    default void handOverDelayed(int records, Duration patience) {}

    default void outageStarted(String reason) {}

    /**
     * Sent at intervals, with the counts since the outage started.
     *
     * @param affected calls that ran without the store or were refused for lack of it
     * @param dropped finished calls that this instance had no room to remember
     */
    default void outageContinues(Duration duration, long affected, long dropped) {}

    default void outageEnded(Duration duration, long affected, long dropped) {}
}
