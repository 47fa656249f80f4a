/** Feign clients. */
@Internal
@NullMarked
package dev.forge.idempotent.rpc.feign;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
