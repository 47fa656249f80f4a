package dev.forge.idempotent.codec;

import org.jspecify.annotations.Nullable;

/** What a value is hashed by, with a label that keeps it apart from an equal plain value. */
record StandIn(String label, @Nullable Object value) {}
