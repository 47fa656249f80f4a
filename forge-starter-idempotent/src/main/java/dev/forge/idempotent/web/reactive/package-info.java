/** WebFlux. */
@NullMarked
package dev.forge.idempotent.web.reactive;

import org.jspecify.annotations.NullMarked;
