/** The wiring and the properties. */
@NullMarked
package dev.forge.idempotent.autoconfigure;

import org.jspecify.annotations.NullMarked;
