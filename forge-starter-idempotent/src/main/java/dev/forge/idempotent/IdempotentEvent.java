package dev.forge.idempotent;

import java.time.Duration;
import org.springframework.context.ApplicationEvent;

/**
 * Something to alert on. Listeners are called shortly after it, on a thread of the starter's, so one that throws or
 * blocks does no harm to any call. Events beyond those that can wait for a slow listener are dropped and counted.
 */
public abstract sealed class IdempotentEvent extends ApplicationEvent {

    private static final long serialVersionUID = 1;

    private IdempotentEvent(Object source) {
        super(source);
    }

    /** Something that happened to one key. */
    public abstract static sealed class OfKey extends IdempotentEvent {
        private static final long serialVersionUID = 1;

        private final String operation;
        private final String digest;

        private OfKey(Object source, String operation, String digest) {
            super(source);
            this.operation = operation;
            this.digest = digest;
        }

        /** The operation's name. */
        public String operation() {
            return operation;
        }

        /** The key's digest, as the log shows it and the actuator endpoint takes it. */
        public String digest() {
            return digest;
        }
    }

    /** A call met another call's record, and did not run. */
    public static final class Duplicate extends OfKey {
        private static final long serialVersionUID = 1;

        private final String outcome;

        public Duplicate(Object source, String operation, String digest, String outcome) {
            super(source, operation, digest);
            this.outcome = outcome;
        }

        /** {@code replayed}, or the {@link ErrorCode#code() code} that it was refused with. */
        public String outcome() {
            return outcome;
        }
    }

    /** The store no longer had a running call's record, so the call may have run twice. */
    public static final class LeaseLost extends OfKey {
        private static final long serialVersionUID = 1;

        public LeaseLost(Object source, String operation, String digest) {
            super(source, operation, digest);
        }
    }

    /** The store has stopped answering, or refuses to write. */
    public static final class OutageStarted extends IdempotentEvent {
        private static final long serialVersionUID = 1;

        private final String reason;

        public OutageStarted(Object source, String reason) {
            super(source);
            this.reason = reason;
        }

        /** What is wrong with the store. */
        public String reason() {
            return reason;
        }
    }

    /** The store is back. */
    public static final class OutageEnded extends IdempotentEvent {
        private static final long serialVersionUID = 1;

        private final Duration duration;
        private final long affected;
        private final long dropped;

        public OutageEnded(Object source, Duration duration, long affected, long dropped) {
            super(source);
            this.duration = duration;
            this.affected = affected;
            this.dropped = dropped;
        }

        /** How long the outage lasted. */
        public Duration duration() {
            return duration;
        }

        /** Calls that ran without the store, or were refused for lack of it. */
        public long affected() {
            return affected;
        }

        /** Finished calls that this instance had no room to remember. */
        public long dropped() {
            return dropped;
        }
    }
}
