/** A small order service. Start reading at {@link dev.forge.example.OrderController}. */
@NullMarked
package dev.forge.example;

import org.jspecify.annotations.NullMarked;
