/** Runs servers for tests. Shared with this project's integration suite; not a stable API. */
@NullMarked
package dev.forge.idempotent.test.server;

import org.jspecify.annotations.NullMarked;
