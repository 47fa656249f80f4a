/** Records in this process. */
@Internal
@NullMarked
package dev.forge.idempotent.store.memory;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
