/** Makes keys and fingerprints from arguments, expressions and what a client sent. */
@Internal
@NullMarked
package dev.forge.idempotent.key;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
