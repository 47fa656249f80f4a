/** Listeners of Spring JMS. */
@Internal
@NullMarked
package dev.forge.idempotent.messaging.jms;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
