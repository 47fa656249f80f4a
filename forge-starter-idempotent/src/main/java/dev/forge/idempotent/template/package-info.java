/** Guarding without the annotation: the template, and one-time tokens. */
@NullMarked
package dev.forge.idempotent.template;

import org.jspecify.annotations.NullMarked;
