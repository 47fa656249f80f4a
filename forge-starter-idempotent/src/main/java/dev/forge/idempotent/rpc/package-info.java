/** What all clients that send keys share: which outgoing call is a retry of which. Internal. */
@NullMarked
package dev.forge.idempotent.rpc;

import org.jspecify.annotations.NullMarked;
