package dev.forge.idempotent;

import org.jspecify.annotations.Nullable;

/** Names the caller. An application with a login of its own declares one as a bean. */
@FunctionalInterface
public interface CallerResolver {

    /**
     * Returns a stable name that includes the tenant, or null to leave this call to the default rules. It is also asked
     * about listeners and jobs, which have no user.
     */
    @Nullable
    String resolve(CallerDetails details);
}
