/** Futures, thread pools, time and reflection. Nothing here knows of keys. */
@Internal
@NullMarked
package dev.forge.idempotent.support;

import org.jspecify.annotations.NullMarked;
