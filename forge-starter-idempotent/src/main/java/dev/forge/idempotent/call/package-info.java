/** Takes one call from its key to its answer, for the aspect and the template alike. */
@NullMarked
package dev.forge.idempotent.call;

import org.jspecify.annotations.NullMarked;
