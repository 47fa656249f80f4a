/** Issues one-time tokens, and checks those that are sent. */
@Internal
@NullMarked
package dev.forge.idempotent.token;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
