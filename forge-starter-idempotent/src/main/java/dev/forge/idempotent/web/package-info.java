/** HTTP, as far as Spring MVC and WebFlux have it in common. */
@Internal
@NullMarked
package dev.forge.idempotent.web;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
