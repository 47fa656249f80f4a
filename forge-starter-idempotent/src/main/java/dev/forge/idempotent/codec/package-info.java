/** Writes results as bytes, reads them back, and encrypts them. */
@NullMarked
package dev.forge.idempotent.codec;

import org.jspecify.annotations.NullMarked;
