package dev.forge.idempotent.observe;

import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Whether the endpoint may write. */
final class WriteAccess {

    static final String PROPERTY = "management.endpoint.idempotent.access";

    private WriteAccess() {}

    /** Before 3.4, Boot has no levels of access, and would let anyone who can read also forget keys. */
    static boolean isGranted(ApplicationContext context) {
        return ClassUtils.hasMethod(Endpoint.class, "defaultAccess")
                ? Levels.isUnrestricted(context)
                : "unrestricted".equalsIgnoreCase(context.getEnvironment().getProperty(PROPERTY));
    }

    /** Apart, so that it is only loaded where Boot has these types. */
    private static final class Levels {
        static boolean isUnrestricted(ApplicationContext context) {
            return context.getBeanProvider(EndpointAccessResolver.class)
                            .getIfAvailable(() -> new PropertiesEndpointAccessResolver(context.getEnvironment()))
                            .accessFor(EndpointId.of(IdempotentEndpoint.ID), Access.READ_ONLY)
                    == Access.UNRESTRICTED;
        }
    }
}
