/** Recognises a returned value that tells of a failure. */
@NullMarked
package dev.forge.idempotent.call.envelope;

import org.jspecify.annotations.NullMarked;
