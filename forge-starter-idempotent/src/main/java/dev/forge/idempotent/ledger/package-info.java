/** Records calls in the database transaction of the method itself. */
@NullMarked
package dev.forge.idempotent.ledger;

import org.jspecify.annotations.NullMarked;
