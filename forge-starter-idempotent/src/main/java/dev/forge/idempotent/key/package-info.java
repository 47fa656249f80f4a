/** Works out who calls, which key the call has, and its fingerprint. */
@NullMarked
package dev.forge.idempotent.key;

import org.jspecify.annotations.NullMarked;
