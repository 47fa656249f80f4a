/** What hashes and results share: the fields of a class, scalars, and the bytes that they are written as. */
@NullMarked
package dev.forge.idempotent.codec.value;

import org.jspecify.annotations.NullMarked;
