/**
 * The stored formats of earlier releases: the keys that each gave a call, and for how long its records can be left. No other
 * package names one. A format is frozen, so its code here is a copy that golden samples pin, and not a flag in live code.
 */
@Internal
@NullMarked
package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
