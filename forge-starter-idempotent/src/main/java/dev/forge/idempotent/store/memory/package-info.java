/** Records in this process. */
@NullMarked
package dev.forge.idempotent.store.memory;

import org.jspecify.annotations.NullMarked;
