/** What {@code scripts/example} runs. An application needs none of this. */
@NullMarked
package dev.forge.example.demo;

import org.jspecify.annotations.NullMarked;
