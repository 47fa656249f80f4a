/** Feign clients. */
@NullMarked
package dev.forge.idempotent.rpc.feign;

import org.jspecify.annotations.NullMarked;
