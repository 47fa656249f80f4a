/** {@code RestClient}, {@code WebClient} and the {@code @HttpExchange} interfaces on either. */
@Internal
@NullMarked
package dev.forge.idempotent.rpc.http;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
