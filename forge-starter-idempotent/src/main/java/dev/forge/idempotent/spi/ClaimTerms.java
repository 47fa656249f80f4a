package dev.forge.idempotent.spi;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** How a call claims its key, and for how long it waits. It is one part of an {@link EntryPoint}. */
public interface ClaimTerms {

    /** Whether {@code Mode.AUTO} replays under every kind of key, and not only under a client's. */
    default boolean replays() {
        return false;
    }

    /**
     * Whether a duplicate is refused as a rule, but {@link EntryPoint#replay} is to be asked first, since it answers the
     * second click of a double click. Such a click follows at once, and equals the first whatever that has changed.
     */
    default boolean answersDoubleClicks() {
        return false;
    }

    default Policy policy(Policy declared) {
        return declared;
    }

    /**
     * For a caller that must not fail because a key is busy or the store is down, as a listener: a blocking call goes on
     * waiting while this is true, and {@code idempotent.max-waiters} does not apply.
     */
    default @Nullable BooleanSupplier patience() {
        return null;
    }

    /**
     * Whether it must not overlap another such call of its operation and {@link KeyOrigin#group group}, whatever their keys. It is
     * refused as {@code in_progress} then, with no wait, and its key stays free. It does not apply in a {@link Batch}.
     */
    default boolean runsAlone() {
        return false;
    }
}
