package dev.forge.idempotent.caller;

import static org.assertj.core.api.Assertions.assertThat;

import cn.dev33.satoken.SaManager;
import cn.dev33.satoken.stp.StpLogic;
import cn.dev33.satoken.stp.StpUtil;
import dev.forge.idempotent.CallerDetails;
import dev.forge.idempotent.spi.Request;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who calls, by cookies, tenant headers and Sa-Token. */
class CallerHeadersTest {

    private final CallerFinder finder = new CallerFinder(
            null, () -> null, List.of("X-Tenant-Id", "X-User-Id"), List.of("Authorization", "Cookie"), true);

    @AfterEach
    void clear() {

        SaManager.removeStpLogic("admin");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "JSESSIONID",
                "SESSION",
                "Admin-Token",
                "connect.sid",
                "session-token.0",
                "AWSELBAuthSessionCookie-0"
            })
    void loginCookieAloneCounts(String name) {
        assertThat(inKeys("cookie: lang=en; " + name + "=ann"))
                .isEqualTo(inKeys("cookie: " + name + "=ann", "cookie: lang=fr"))
                .isNotEqualTo(inKeys("cookie: lang=en; " + name + "=bob"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cookie: XSRF-TOKEN=x",
                "cookie: hasToken=true",
                "cookie: token=",
                "cookie: session_lang=en",
                "cookie: ai_session=x",
                "authorization: Bearer undefined",
                "authorization: Bearer",
                "x-user-id: 7"
            })
    void whatIsNoLoginDoesNotHideAnUnknownOne(String header) {
        assertThat(inKeys(header, "cookie: uid=ann; _ga=1"))
                .isEqualTo(inKeys(header, "cookie: _ga=2; AWSALB=2;uid=ann"))
                .isNotEqualTo(inKeys(header, "cookie: uid=bob; _ga=1"));
    }

    @Test
    void visitorWithOnlyWellKnownCookiesIsAnonymous() {
        assertThat(inKeys("cookie: _ga=1; AWSALB=1; ;")).isEqualTo(inKeys());
    }

    @Test
    void loginInAnUnlistedHeaderCountsBesideSharedCookies() {
        Caller ann = of("accesstoken: ann", "cookie: lang=en; _ga=1");

        assertThat(ann.proof())
                .isNotEqualTo(of("accesstoken: bob", "cookie: lang=en; _ga=2").proof())
                .isNotEqualTo(of("accesstoken: ann", "cookie: lang=fr").proof());
    }

    @Test
    void whatLooksLikeALoginCountsBesideAnyCredential() {
        for (String login : List.of("blade-auth: ", "cookie: userTicket=", "x-forwarded-user: ")) {
            for (String shared : List.of("authorization: Basic app", "x-user-id: 7")) {
                assertThat(inKeys(shared, login + "ann")).isNotEqualTo(inKeys(shared, login + "bob"));
            }
        }
        CallerFinder noCookies = new CallerFinder(null, () -> null, List.of(), List.of());
        assertThat(noCookies.of(sent("cookie: lang=en; sid=ann")).proof())
                .isEqualTo(Map.of("cookie", List.of("sid=ann")));
    }

    @Test
    void onlyAHeaderThatNamesATenantIsPartOfTheIdentity() {
        Caller caller = of("tenantcode: a", "x-tenant-token: t", "x-tenant-domain: d", "x-tenant-timestamp: 1");

        assertThat(caller.identity()).isEqualTo(Map.of("tenantcode", List.of("a")));
        assertThat(caller.proof()).isEqualTo(Map.of("x-tenant-token", List.of("t"), "x-tenant-domain", List.of("d")));
    }

    @Test
    void onlyAResolversNameNeedsNoEvidence() {
        assertThat(new CallerFinder(request -> "ann", () -> null, List.of(), List.of())
                        .of(sent())
                        .isResolved())
                .isTrue();
        assertThat(of("satoken: " + tokenOf(StpUtil.getStpLogic(), "ann")).isResolved())
                .isFalse();
    }

    @Test
    void onlyANameIsAnAuthenticatedUser() {
        String login = "satoken: " + tokenOf(StpUtil.getStpLogic(), "ann");

        assertThat(CallerFinder.userIn(of("x-user-id: 1").identity())).isNull();
        assertThat(CallerFinder.userIn(of(login, "x-user-id: 1").identity())).isEqualTo("login:ann");
        assertThat(CallerFinder.userIn(of(login).identity())).isEqualTo("login:ann");
    }

    @Test
    void saTokensTypesOfAccountAreApartAndAMadeUpTokenNamesNobody() {
        assertThat(of("satoken: Bearer " + tokenOf(new StpLogic("admin"), "1")).identity())
                .isEqualTo("admin:1");
        assertThat(of("satoken: " + tokenOf(StpUtil.getStpLogic(), "1")).identity())
                .isEqualTo("login:1");
        assertThat(of("satoken: made-up").identity()).isNull();
    }

    @Test
    void saTokensStoreIsNotAskedFromARedisDriversThread() {
        Request request = sent("satoken: " + tokenOf(StpUtil.getStpLogic(), "ann"));
        Executor lettuce = GlobalEventExecutor.INSTANCE;

        assertThat(CompletableFuture.supplyAsync(() -> finder.of(request), lettuce)
                        .join()
                        .identity())
                .isNull();
    }

    @Test
    void userThatSaTokenHasSwitchedToIsTheCaller() {
        CallerDetails switched = new CallerDetails() {
            @Override
            public Object attribute(String name) {
                return name.equals(StpUtil.getStpLogic().splicingKeySwitch()) ? 7 : null;
            }
        };

        assertThat(finder.of(switched).identity()).isEqualTo("login:7");
    }

    private static String tokenOf(StpLogic type, String user) {
        String token = UUID.randomUUID().toString();
        type.saveTokenToIdMapping(token, user, 600);
        return token;
    }

    private List<Object> inKeys(String... headers) {
        Caller caller = of(headers);
        return Arrays.asList(caller.identity(), caller.proof(), caller.address());
    }

    private Caller of(String... headers) {
        return finder.of(sent(headers));
    }

    private static Request sent(String... headers) {
        List<String[]> lines =
                Arrays.stream(headers).map(line -> line.split(": ", 2)).toList();
        return new Request() {
            @Override
            public Object target() {
                return "target";
            }

            @Override
            public List<String> headerNames() {
                return lines.stream().map(line -> line[0]).toList();
            }

            @Override
            public List<String> headers(String name) {
                return lines.stream()
                        .filter(line -> line[0].equalsIgnoreCase(name))
                        .map(line -> line[1])
                        .toList();
            }
        };
    }
}
