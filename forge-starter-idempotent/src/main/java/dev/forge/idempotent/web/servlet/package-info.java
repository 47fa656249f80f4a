/** Spring MVC. */
@Internal
@NullMarked
package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
