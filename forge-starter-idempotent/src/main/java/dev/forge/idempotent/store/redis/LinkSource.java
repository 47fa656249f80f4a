package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.store.redis.link.Link;
import java.time.Duration;

/** Knows where Redis is, and makes links to it. */
interface LinkSource {

    /** {@code nextEpoch} is run when replies may come from another server than before. */
    Link link(Duration timeout, Runnable nextEpoch);

    /** Whether the settings may have changed since the last link was made. */
    default boolean isOutdated() {
        return false;
    }
}
