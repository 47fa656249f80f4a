/** What a refused caller is told: the words, and the reference for support. */
@Internal
@NullMarked
package dev.forge.idempotent.call.refusal;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
