/** Claims a key, then completes or releases it: waiting, leases and outages. */
@Internal
@NullMarked
package dev.forge.idempotent.engine;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
