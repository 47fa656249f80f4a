/** What applications import. Every other package but {@code spi} is internal. */
@NullMarked
package dev.forge.idempotent;

import org.jspecify.annotations.NullMarked;
