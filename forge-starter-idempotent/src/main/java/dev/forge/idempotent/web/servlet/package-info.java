/** Spring MVC. */
@NullMarked
package dev.forge.idempotent.web.servlet;

import org.jspecify.annotations.NullMarked;
