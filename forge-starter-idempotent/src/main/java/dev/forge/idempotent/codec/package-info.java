/** Writes results as bytes, reads them back, and encrypts them. */
@Internal
@NullMarked
package dev.forge.idempotent.codec;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
