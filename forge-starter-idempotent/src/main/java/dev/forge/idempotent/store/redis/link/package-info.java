/** Commands on their way to Redis through any driver: batches, deadlines, and the link for drivers that block. */
@Internal
@NullMarked
package dev.forge.idempotent.store.redis.link;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
