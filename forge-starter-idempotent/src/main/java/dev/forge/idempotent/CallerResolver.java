package dev.forge.idempotent;

import org.jspecify.annotations.Nullable;

/** Names the caller. An application with a login of its own declares one as a bean. */
@FunctionalInterface
public interface CallerResolver {

    /** Returns a stable name that includes the tenant, or null to leave this call to the default rules. */
    @Nullable
    String resolve(CallerDetails details);
}
