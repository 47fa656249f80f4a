/** Records in Redis. */
@NullMarked
package dev.forge.idempotent.store.redis;

import org.jspecify.annotations.NullMarked;
