/** What a refused caller is told: the words, and the reference for support. */
@NullMarked
package dev.forge.idempotent.call.refusal;

import org.jspecify.annotations.NullMarked;
