/** One-time tokens. */
@NullMarked
package dev.forge.idempotent.token;

import org.jspecify.annotations.NullMarked;
