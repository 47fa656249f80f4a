/** What hashes and results share: the fields of a class, scalars, and the bytes that they are written as. */
@Internal
@NullMarked
package dev.forge.idempotent.codec.value;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
