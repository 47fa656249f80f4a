/** What an application needs to test its own guarded code. */
@NullMarked
package dev.forge.idempotent.test;

import org.jspecify.annotations.NullMarked;
