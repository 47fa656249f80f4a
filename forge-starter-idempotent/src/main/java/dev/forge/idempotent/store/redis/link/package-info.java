/** Commands on their way to Redis through any driver: batches, deadlines, and the link for drivers that block. */
@NullMarked
package dev.forge.idempotent.store.redis.link;

import org.jspecify.annotations.NullMarked;
