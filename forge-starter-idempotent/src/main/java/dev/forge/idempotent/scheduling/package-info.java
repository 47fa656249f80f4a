/** Methods with {@code @Scheduled}, and schedules that are registered in code. */
@NullMarked
package dev.forge.idempotent.scheduling;

import org.jspecify.annotations.NullMarked;
