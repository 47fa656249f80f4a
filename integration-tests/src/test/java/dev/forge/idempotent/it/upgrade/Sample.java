package dev.forge.idempotent.it.upgrade;

import static org.awaitility.Awaitility.await;

import cn.dev33.satoken.stp.StpUtil;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.upgrade.Bank.Order;
import dev.forge.idempotent.it.upgrade.Bank.Receipt;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.amqp.rabbit.core.RabbitTemplate;

/**
 * A call that an earlier release has answered.
 *
 * @param onOther what the same key with another amount must get; null where the amount is part of the key
 */
record Sample(String name, String onOther, BiFunction<Sample.Attempt, Order, String> call) {

    static final String CONFLICT = "conflict";
    private static final String KEY = "Idempotency-Key";
    private static final String USER = "X-User-Id: ann";
    private static final String TENANT = "TenantCode: acme";
    private static final String ODD_TENANT = "X-Tenant-Domain: acme";
    private static final String SHARED = "Authorization: Basic app";
    private static final String LOGIN = "Blade-Auth: ann";
    private static final String COOKIES = "Cookie: _ga=1; JSESSIONID=ann; lang=en";

    /** {@code tokens} has the one-time tokens that the release issued, by the sample's name. */
    record Attempt(App app, Map<String, String> tokens) {

        String token(String name) {
            String tenant = tenantOf(name);
            return tokens.computeIfAbsent(
                    name, unused -> (String) with(app.http().post("/idempotent/token"), USER, tenant)
                            .send()
                            .json("$.token"));
        }
    }

    /** Those whose names begin with "ledger" have a row. */
    static final List<Sample> OF_BOTH_STACKS = List.of(
            post("derived-login", null, "/entity", SHARED, LOGIN),
            post("derived-login-cookie", null, "/entity", SHARED, "Cookie: userTicket=ann; lang=en"),
            post("derived-odd-tenant", null, "/entity", USER, ODD_TENANT, "X-Tenant-Timestamp: 1"),
            post("client-login", CONFLICT, "/orders", SHARED, LOGIN, KEY + ": login"),
            post("client-login-alone", CONFLICT, "/orders", "accessToken: ann", KEY + ": alone"),
            post("client-login-and-cookie", CONFLICT, "/orders", "Cookie: lang=en", LOGIN, KEY + ": both"),
            post("client-odd-tenant", CONFLICT, "/orders", USER, "X-Tenant-Token: 1", KEY + ": odd"),
            post("business-login", CONFLICT, "/business", SHARED, LOGIN),
            post("business-of-odd-tenant", CONFLICT, "/own", USER, ODD_TENANT),
            request("token-of-odd-tenant", CONFLICT, attempt -> checkout(attempt, "spent-odd-tenant")),
            post("ledger-odd-tenant", CONFLICT, "/booked", USER, ODD_TENANT, KEY + ": odd"),
            post("ledger-login", CONFLICT, "/booked", SHARED, LOGIN, KEY + ": login"),
            post("derived", null, "/entity", USER),
            post("derived-cookies", null, "/entity", COOKIES),
            post("derived-tenant", null, "/entity", USER, TENANT),
            post("derived-cache-buster", null, "/entity?_t=1", USER),
            post("derived-map", null, "/map", USER),
            post("derived-on-another-thread", null, "/unguarded", USER),
            request("derived-put", null, attempt -> with(attempt.app().http().request("PUT", "/orders/1"), USER)),
            new Sample(
                    "derived-form",
                    null,
                    (attempt, order) -> answer(
                            with(attempt.app().http().post("/form"), USER).form("gift=false&amount=" + order.amount))),
            post("client", CONFLICT, "/orders", USER, KEY + ": plain"),
            post("client-entity", CONFLICT, "/entity", USER, KEY + ": entity"),
            post("client-cookies", CONFLICT, "/orders", COOKIES, "Authorization: Bearer ann", KEY + ": cookies"),
            post("client-guest", CONFLICT, "/orders", "Cookie: _ga=1", KEY + ": guest"),
            post("client-tenant", CONFLICT, "/orders", USER, TENANT, KEY + ": tenant"),
            post("client-cache-buster", CONFLICT, "/orders?_t=1", USER, KEY + ": buster"),
            request("client-sa-token", CONFLICT, attempt -> {
                StpUtil.getStpLogic().saveTokenToIdMapping("anns-token", "ann", 600);
                return with(attempt.app().http().post("/orders"), "satoken: anns-token", KEY + ": sa");
            }),
            post("business", CONFLICT, "/business", COOKIES, TENANT),
            post("business-of-caller", CONFLICT, "/own", USER, TENANT),
            request("token-spent", CONFLICT, attempt -> checkout(attempt, "spent")),
            childOfHandler("child-of-handler", "POST", "/parent", USER, KEY + ": parent"),
            childOfHandler("child-of-odd-tenant", "POST", "/parent", USER, ODD_TENANT, KEY + ": odd"),
            childOfHandler("child-of-derived-handler", "POST", "/parent", SHARED, LOGIN),
            childOfHandler("child-of-put", "PUT", "/parent/1", USER),
            post("ledger-client", CONFLICT, "/booked", USER, TENANT, KEY + ": booked"),
            service("service-derived", null, Bank.Service::derived),
            service("service-business", CONFLICT, Bank.Service::business),
            service("service-principal", CONFLICT, (service, order) -> service.withPrincipal(order, null)),
            service("ledger-business", CONFLICT, Bank.Service::booked),
            service("ledger-principal", CONFLICT, (service, order) -> service.bookedWithPrincipal(order, null)),
            childOfService("child-of-service", Bank.Service::parent, Bank.Service::child),
            childOfService("child-of-derived-service", Bank.Service::derivedParent, Bank.Service::child),
            childOfService("child-with-a-key", Bank.Service::parent, Bank.Service::childWithKey),
            childOfService(
                    "child-of-child",
                    (service, no, steps) -> service.parent(no, () -> service.derivedParent(no, steps)),
                    Bank.Service::child),
            new Sample(
                    "template",
                    CONFLICT,
                    (attempt, order) -> outcome(() -> attempt.app()
                            .bean(IdempotentTemplate.class)
                            .execute(
                                    IdempotentOptions.named("transfer").withMode(Mode.REPLAY),
                                    order.no,
                                    order,
                                    Receipt.class,
                                    () -> attempt.app().bean(Bank.Runs.class).of("template")))));

    /** Release 0.1 did not read this header. */
    static final List<Sample> OF_FIRST_RELEASE =
            List.of(post("derived-alias-header", null, "/entity", USER, "X-Idempotency-Key: alias"));

    /** Release 0.1 did not know a request by its bytes. */
    static final List<Sample> SINCE_SECOND_RELEASE = List.of(
            post("derived-stamped", null, "/stamped", SHARED, LOGIN),
            post("client-stamped", CONFLICT, "/stamped", USER, ODD_TENANT, KEY + ": stamped"));

    static final List<Sample> OF_MVC = List.of(
            post("client-behind-a-filter", null, "/reversed", USER, KEY + ": reversed"),
            childOfMessage("child-of-message"),
            childOfMessage("child-of-listener"),
            childOfMessage("child-of-messages"),
            childOfMessage("child-of-batch"));

    static List<Sample> of(String release, Feature stack) {
        return Stream.of(
                        OF_BOTH_STACKS,
                        release.equals("0.1") ? OF_FIRST_RELEASE : SINCE_SECOND_RELEASE,
                        stack == Feature.MVC ? OF_MVC : List.<Sample>of())
                .flatMap(List::stream)
                .toList();
    }

    static Sample named(String name) {
        return OF_BOTH_STACKS.stream()
                .filter(sample -> sample.name.equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** The refusal that a retry gets, where its first call left too little to tell whose result that is. */
    Optional<String> refusal(String release, Feature stack) {
        if (release.equals("0.1") && name.startsWith("child-of-message")) {
            return Optional.of("outcome_unknown");
        }
        // This application does not carry a WebFlux request to other threads.
        return Optional.of(CONFLICT).filter(code -> stack == Feature.WEBFLUX && name.endsWith("on-another-thread"));
    }

    /** The result, or the code of the refusal. */
    String send(Attempt attempt, int amount) {
        return call.apply(attempt, Order.of(name, amount));
    }

    private static String tenantOf(String token) {
        return token.endsWith("odd-tenant") ? ODD_TENANT : TENANT;
    }

    static Http.Request checkout(Attempt attempt, String token) {
        return with(attempt.app().http().post("/checkout"), USER, tenantOf(token))
                .header(IdempotentTokenService.HEADER, attempt.token(token));
    }

    private static Sample post(String name, String onOther, String path, String... headers) {
        return request(name, onOther, attempt -> with(attempt.app().http().post(path), headers));
    }

    private static Sample request(String name, String onOther, Function<Attempt, Http.Request> request) {
        return new Sample(
                name,
                onOther,
                (attempt, order) -> answer(request.apply(attempt)
                        .json("{\"no\":\"%s\",\"amount\":%d,\"gift\":false,\"tags\":[]}"
                                .formatted(order.no, order.amount))));
    }

    private static Sample service(String name, String onOther, BiFunction<Bank.Service, Order, Receipt> call) {
        return new Sample(
                name,
                onOther,
                (attempt, order) -> outcome(() -> call.apply(attempt.app().bean(Bank.Service.class), order)));
    }

    private static Sample childOfHandler(String name, String method, String path, String... headers) {
        return request(
                name,
                null,
                attempt -> with(attempt.app().http().request(method, path), headers)
                        .header("X-Status", "503"));
    }

    private interface Outer {
        Receipt call(Bank.Service service, String no, Supplier<Receipt> steps);
    }

    /** The parent fails after its step. */
    private static Sample childOfService(String name, Outer parent, BiFunction<Bank.Service, Order, Receipt> child) {
        return new Sample(name, null, (attempt, order) -> {
            Bank.Service service = attempt.app().bean(Bank.Service.class);
            try {
                return outcome(() -> parent.call(service, order.no, () -> {
                    throw new IllegalStateException(child.apply(service, order).toString());
                }));
            } catch (IllegalStateException laterStep) {
                return laterStep.getMessage();
            }
        });
    }

    private static Sample childOfMessage(String queue) {
        return new Sample(queue, null, (attempt, order) -> {
            Queue<String> results = attempt.app().bean(Bank.Consumers.class).results();
            attempt.app().bean(RabbitTemplate.class).convertAndSend(queue, (Object) queue, message -> {
                message.getMessageProperties().setMessageId(queue);
                return message;
            });
            return await().pollInterval(Duration.ofMillis(10)).until(results::poll, Objects::nonNull);
        });
    }

    private static Http.Request with(Http.Request request, String... headers) {
        for (String header : headers) {
            String[] parts = header.split(": ", 2);
            request.header(parts[0], parts[1]);
        }
        return request;
    }

    private static String answer(Http.Request request) {
        Http.Response response = request.send();
        if ("application/problem+json".equals(response.header("Content-Type"))) {
            return (String) response.json("$.code");
        }
        String location = response.header("Location");
        return location == null ? response.text() : response.status() + " " + location + " " + response.text();
    }

    static String outcome(Supplier<Receipt> call) {
        try {
            return call.get().toString();
        } catch (IdempotentException refusal) {
            return refusal.code();
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
