package dev.forge.idempotent.codec;

import org.springframework.core.io.InputStreamSource;

/** Counts in a hash by its bytes, read in bounded memory. The source must open more than once. */
public record Content(InputStreamSource source) {}
