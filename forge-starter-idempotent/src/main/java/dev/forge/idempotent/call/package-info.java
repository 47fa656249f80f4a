/** A call from its key to its settlement, with its steps and its transaction. */
@NullMarked
package dev.forge.idempotent.call;

import org.jspecify.annotations.NullMarked;
