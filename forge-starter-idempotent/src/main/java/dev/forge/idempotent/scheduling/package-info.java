/** Methods with {@code @Scheduled}, and schedules that are registered in code. */
@Internal
@NullMarked
package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
