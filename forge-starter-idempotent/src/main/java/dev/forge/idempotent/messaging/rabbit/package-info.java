/** Listeners of Spring AMQP. */
@Internal
@NullMarked
package dev.forge.idempotent.messaging.rabbit;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
