/** Hashes values by what they hold, in the same way in every JVM. */
@Internal
@NullMarked
package dev.forge.idempotent.codec.hash;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
