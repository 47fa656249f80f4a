/** Listeners of rocketmq-spring. */
@Internal
@NullMarked
package dev.forge.idempotent.messaging.rocketmq;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
