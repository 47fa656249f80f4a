/** Dubbo providers and consumers. Dubbo loads the filters itself, by their names in META-INF/dubbo. */
@Internal
@NullMarked
package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
