/** The store's own connections through Lettuce, to one primary or to those of a Cluster. */
@NullMarked
package dev.forge.idempotent.store.redis.lettuce;

import org.jspecify.annotations.NullMarked;
