/** Logs, events and statistics. */
@NullMarked
package dev.forge.idempotent.observe;

import org.jspecify.annotations.NullMarked;
