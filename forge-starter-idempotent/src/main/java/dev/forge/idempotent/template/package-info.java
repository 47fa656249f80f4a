/** Guarding without the annotation: the template, and one-time tokens. */
@Internal
@NullMarked
package dev.forge.idempotent.template;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
