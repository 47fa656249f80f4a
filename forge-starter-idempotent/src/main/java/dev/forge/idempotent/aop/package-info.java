/** Finds and checks the annotations, places the advice in each proxy, and begins the calls of guarded methods. */
@NullMarked
package dev.forge.idempotent.aop;

import org.jspecify.annotations.NullMarked;
