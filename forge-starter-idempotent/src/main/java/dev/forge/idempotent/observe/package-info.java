/** Logs, events and statistics. */
@Internal
@NullMarked
package dev.forge.idempotent.observe;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
