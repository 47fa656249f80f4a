/** What becomes of a message, on any broker. Each broker adds how to read an id, acknowledge and give back. */
@NullMarked
package dev.forge.idempotent.messaging;

import org.jspecify.annotations.NullMarked;
