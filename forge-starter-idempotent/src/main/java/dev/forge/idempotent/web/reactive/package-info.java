/** WebFlux. */
@Internal
@NullMarked
package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
