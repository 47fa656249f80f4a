package dev.forge.idempotent.it.twin;

import java.util.List;

/**
 * A small piece of an application, and what its client does with it.
 *
 * @param steps what the entry's method does before its own effect
 * @param fault what happens at the {@link Step.Trip} among the steps, or after them
 */
record Program(
        long seed,
        Entry entry,
        Style style,
        KeyKind key,
        Route route,
        Transaction transaction,
        List<Step> steps,
        Fault fault,
        Retry retry,
        Sequel sequel) {

    enum Entry {
        SERVICE,
        TEMPLATE,
        MVC,
        WEBFLUX,
        LISTENER;

        boolean isHttp() {
            return this == MVC || this == WEBFLUX;
        }
    }

    /** What the entry's method returns. */
    enum Style {
        VALUE,
        FUTURE,
        MONO
    }

    enum KeyKind {
        /** A bare annotation: a derived key, or the id of a message. */
        DEFAULT,
        /** The same under {@code Mode.REPLAY}. */
        REPLAYING,
        BUSINESS,
        CLIENT,
        EXCLUSIVE,
        /** A listener with no annotation. */
        NONE
    }

    /** How a message reaches its listener. A copy has the properties of its original, and so its id. */
    enum Route {
        DIRECT,
        FORWARDED,
        SPLIT,
        /** The listener puts it back on its queue once, and works when it returns. */
        PUT_BACK
    }

    enum Transaction {
        NONE,
        /** Begins inside the entry's method. */
        INSIDE,
        /** The caller's, which the entry's method joins. */
        AROUND
    }

    /** Happens once, in the first operation. */
    enum Fault {
        NONE,
        EXCEPTION,
        /** The same, and the entry's method removes the effects of its steps and says so. */
        COMPENSATION,
        /** The client cancels or hangs up. */
        CANCELLATION,
        /** The caller's transaction fails after the entry's method has succeeded. */
        ROLLBACK
    }

    enum Retry {
        NONE,
        /** By the client, or by the broker. */
        SENDER,
        /** By an aspect inside the guard. */
        ADVICE
    }

    /** A second operation, which is no duplicate of the first. */
    enum Sequel {
        NONE,
        OTHER_KEY,
        /** Under another key, with the business keys of the first one's steps. Those steps alone are duplicates. */
        SHARED_STEPS,
        /** An equal call once the key is free: it has expired, was forgotten, or was only a lock. */
        SAME_KEY
    }

    /** Whether the first operation gets to its end. */
    boolean succeeds() {
        return fault == Fault.NONE || retry != Retry.NONE;
    }

    /** A lock, or a listener with no annotation, runs an equal call again by design. */
    boolean stopsDuplicates() {
        return succeeds() && key != KeyKind.EXCLUSIVE && key != KeyKind.NONE;
    }

    /**
     * Whether the unguarded twin meets the fault too. It does not if there is a retry, since that is a duplicate of what
     * had been done. Nor is it cancelled outside its caller's transaction, where a guarded call goes on to its end.
     */
    boolean faultIsFinal() {
        return retry == Retry.NONE && (fault != Fault.CANCELLATION || transaction == Transaction.AROUND);
    }
}
