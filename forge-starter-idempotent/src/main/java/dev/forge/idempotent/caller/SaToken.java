package dev.forge.idempotent.caller;

import cn.dev33.satoken.SaManager;
import cn.dev33.satoken.stp.StpLogic;
import cn.dev33.satoken.stp.StpUtil;
import dev.forge.idempotent.CallerDetails;
import dev.forge.idempotent.support.EventLoops;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Sa-Token's login, in applications that have it. It is read from the request, which follows a call to other threads.
 * Sa-Token's own context does not, and a pool's thread can inherit that of whichever user's request started it.
 */
final class SaToken {

    private static final boolean PRESENT =
            ClassUtils.isPresent("cn.dev33.satoken.SaManager", SaToken.class.getClassLoader());

    private SaToken() {}

    /** Who is logged in, under each type of account; empty if nobody is. */
    static String user(CallerDetails request) {
        // Sa-Token waits for Redis, and a driver's own thread would be waiting for itself.
        return PRESENT && !EventLoops.isDriversThread() ? Present.user(request) : "";
    }

    /** A class of its own, so that it is loaded only where the library is present. */
    private static final class Present {

        static String user(CallerDetails request) {
            // The usual type of account is registered when it is first used.
            StpUtil.getStpLogic();
            Set<String> logins = new TreeSet<>();
            for (StpLogic type : List.copyOf(SaManager.stpLogicMap.values())) {
                Object id = idUnder(type, request);
                if (id != null) {
                    logins.add(type.getLoginType() + ":" + id);
                }
            }
            return String.join("\n", logins);
        }

        private static @Nullable Object idUnder(StpLogic type, CallerDetails request) {
            Object switchedTo = request.attribute(type.splicingKeySwitch());
            if (switchedTo != null) {
                return switchedTo;
            }
            String name = type.getTokenName();
            String token = request.headers(name).stream()
                    .filter(StringUtils::hasText)
                    .findFirst()
                    .orElseGet(() -> new Cookies(request.headers("Cookie")).valueOf(name));
            // A space ends a prefix such as "Bearer".
            return token == null ? null : type.getLoginIdByToken(token.substring(token.indexOf(' ') + 1));
        }
    }
}
