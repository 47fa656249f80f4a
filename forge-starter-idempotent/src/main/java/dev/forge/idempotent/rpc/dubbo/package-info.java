/** Dubbo providers and consumers. Dubbo loads the filters itself, by their names in META-INF/dubbo. */
@NullMarked
package dev.forge.idempotent.rpc.dubbo;

import org.jspecify.annotations.NullMarked;
