/** Hashes values by what they hold, in the same way in every JVM. */
@NullMarked
package dev.forge.idempotent.codec.hash;

import org.jspecify.annotations.NullMarked;
