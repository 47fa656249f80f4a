/** Works out who calls, and carries that to the threads that the work moves to. */
@Internal
@NullMarked
package dev.forge.idempotent.caller;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
