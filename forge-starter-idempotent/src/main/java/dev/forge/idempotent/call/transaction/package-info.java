/** Follows the transaction that a method runs in, to learn whether its work has committed. */
@NullMarked
package dev.forge.idempotent.call.transaction;

import org.jspecify.annotations.NullMarked;
