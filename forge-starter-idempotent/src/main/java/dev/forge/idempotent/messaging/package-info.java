/** What becomes of a message, on any broker. Each broker adds how to read an id, acknowledge and give back. */
@Internal
@NullMarked
package dev.forge.idempotent.messaging;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
