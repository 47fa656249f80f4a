/** Recognises a returned value that tells of a failure. */
@Internal
@NullMarked
package dev.forge.idempotent.call.envelope;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
