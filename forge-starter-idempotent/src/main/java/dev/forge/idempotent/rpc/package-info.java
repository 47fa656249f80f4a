/** What all clients that send keys share: which outgoing call is a retry of which. Internal. */
@Internal
@NullMarked
package dev.forge.idempotent.rpc;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
