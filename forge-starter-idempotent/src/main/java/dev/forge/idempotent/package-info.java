/** What applications import. Every other package is internal. */
@NullMarked
package dev.forge.idempotent;

import org.jspecify.annotations.NullMarked;
