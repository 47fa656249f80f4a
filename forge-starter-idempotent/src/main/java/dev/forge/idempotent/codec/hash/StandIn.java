package dev.forge.idempotent.codec.hash;

import org.jspecify.annotations.Nullable;

/** A plain value that is hashed in another's place. The label keeps a {@code File} apart from the string of its path. */
record StandIn(String label, @Nullable Object value) {}
