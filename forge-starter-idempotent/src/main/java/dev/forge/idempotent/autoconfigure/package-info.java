/** The properties, the wiring of the beans that every entry point needs, and the hints for native images. */
@Internal
@NullMarked
package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
