/** Follows the transaction that a method runs in, to learn whether its work has committed. */
@Internal
@NullMarked
package dev.forge.idempotent.call.transaction;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
