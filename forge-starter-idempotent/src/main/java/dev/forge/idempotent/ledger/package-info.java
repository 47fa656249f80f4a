/** Records calls in the database transaction of the method itself. */
@Internal
@NullMarked
package dev.forge.idempotent.ledger;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
