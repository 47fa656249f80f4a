/** Values to digests, and results to bytes and back. */
@NullMarked
package dev.forge.idempotent.codec;

import org.jspecify.annotations.NullMarked;
