/** HTTP, as far as Spring MVC and WebFlux have it in common. */
@NullMarked
package dev.forge.idempotent.web;

import org.jspecify.annotations.NullMarked;
