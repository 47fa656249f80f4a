/** Makes keys and fingerprints from arguments, expressions and what a client sent. */
@NullMarked
package dev.forge.idempotent.key;

import org.jspecify.annotations.NullMarked;
