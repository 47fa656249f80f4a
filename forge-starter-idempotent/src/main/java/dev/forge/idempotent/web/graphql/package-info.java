/** The mutations of Spring for GraphQL. */
@Internal
@NullMarked
package dev.forge.idempotent.web.graphql;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
