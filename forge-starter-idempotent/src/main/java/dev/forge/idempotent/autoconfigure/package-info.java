/** The properties, the wiring of the beans that every entry point needs, and the hints for native images. */
@NullMarked
package dev.forge.idempotent.autoconfigure;

import org.jspecify.annotations.NullMarked;
