/** Finds and checks the annotations, places the advice in each proxy, and begins the calls of guarded methods. */
@Internal
@NullMarked
package dev.forge.idempotent.aop;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
