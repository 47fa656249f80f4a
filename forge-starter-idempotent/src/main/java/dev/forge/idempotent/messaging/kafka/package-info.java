/** Listeners of Spring Kafka. */
@Internal
@NullMarked
package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
