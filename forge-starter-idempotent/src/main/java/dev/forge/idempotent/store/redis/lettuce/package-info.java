/** The store's own connections through Lettuce, to one primary or to those of a Cluster. */
@Internal
@NullMarked
package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
