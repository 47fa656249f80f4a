package dev.forge.idempotent.caller;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/** Spring Security's context, in applications that have it. */
public final class SpringSecurity {

    private static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", SpringSecurity.class.getClassLoader());

    private SpringSecurity() {}

    public static @Nullable Principal user() {
        return PRESENT ? Present.user() : null;
    }

    public static Runnable carry(Runnable task) {
        return PRESENT ? Present.carry(task) : task;
    }

    /** A class of its own, so that it is loaded only where the library is present. */
    private static final class Present {

        static @Nullable Principal user() {
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            return user == null || !user.isAuthenticated() || user instanceof AnonymousAuthenticationToken
                    ? null
                    : user;
        }

        static Runnable carry(Runnable task) {
            return new DelegatingSecurityContextRunnable(task);
        }
    }
}
