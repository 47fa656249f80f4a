/** Issues one-time tokens, and checks those that are sent. */
@NullMarked
package dev.forge.idempotent.token;

import org.jspecify.annotations.NullMarked;
