/** Times the guard beside its alternatives. */
@NullMarked
package dev.forge.benchmarks;

import org.jspecify.annotations.NullMarked;
