/** Reads the annotation once, checks it at start-up, and intercepts each call. */
@NullMarked
package dev.forge.idempotent.aop;

import org.jspecify.annotations.NullMarked;
