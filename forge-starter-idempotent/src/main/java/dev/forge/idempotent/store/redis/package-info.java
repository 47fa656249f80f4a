/** Records in Redis. */
@Internal
@NullMarked
package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
