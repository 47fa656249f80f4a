/** The record, and what a store must do with it. */
@NullMarked
package dev.forge.idempotent.store;

import org.jspecify.annotations.NullMarked;
