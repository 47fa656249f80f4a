/** A call from its key to its settlement, with its steps and its transaction. */
@Internal
@NullMarked
package dev.forge.idempotent.call;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
