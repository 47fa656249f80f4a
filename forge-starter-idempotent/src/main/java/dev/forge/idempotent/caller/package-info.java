/** Works out who calls, and carries that to the threads that the work moves to. */
@NullMarked
package dev.forge.idempotent.caller;

import org.jspecify.annotations.NullMarked;
