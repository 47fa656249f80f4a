package dev.forge.idempotent.it.twin;

import java.util.List;

/** A statement of a {@link Program}. */
sealed interface Step {

    /**
     * A call of a guarded service, which does its own steps and then has one effect. Calls with one name and kind are equal.
     *
     * @param times how often a loop makes it
     */
    record Call(String name, Kind kind, int times, Where where, List<Step> steps) implements Step {}

    /** The place of the program's fault, which happens at the given visit. */
    record Trip(int visit) implements Step {}

    enum Kind {
        DERIVED,
        DERIVED_REPLAYING,
        /** Each call has a business key of its own, which is the same in a retry. */
        BUSINESS,
        BUSINESS_REPLAYING
    }

    enum Where {
        HERE,
        /** On another thread, one call after the other. */
        EXECUTOR,
        /** On other threads, all calls of the loop at once. */
        PARALLEL
    }
}
