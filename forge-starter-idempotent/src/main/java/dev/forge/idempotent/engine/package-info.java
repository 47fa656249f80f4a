/** Claims a key, then completes or releases it: waiting, leases and outages. */
@NullMarked
package dev.forge.idempotent.engine;

import org.jspecify.annotations.NullMarked;
