package dev.forge.idempotent.it.twin;

import static java.util.Collections.nCopies;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** A statement of a {@link Program}. */
sealed interface Step {

    /**
     * A call of a guarded service, which does its own steps and then has one effect. Calls with one name and kind are equal.
     *
     * @param times how often a loop makes it
     */
    record Call(String name, Kind kind, int times, Where where, List<Step> steps) implements Step {

        String result() {
            return steps.stream()
                    .flatMap(step ->
                            step instanceof Call call ? nCopies(call.times, call.result()).stream() : Stream.empty())
                    .collect(joining(" ", name + "(", ")"));
        }
    }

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
