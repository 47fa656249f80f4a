package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.caller.Parent;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.web.Tills.Background;
import dev.forge.idempotent.it.web.Tills.Till;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class ThreadsIT extends WebTest {

    private static final Map<Stack, App> APPS = new EnumMap<>(Stack.class);

    private static App on(Stack stack) {
        return APPS.computeIfAbsent(
                stack,
                unused -> stack.of(Tills.class)
                        .with(Feature.GRAPHQL)
                        .property("spring.graphql.schema.locations", "classpath:threads/")
                        .property("spring.threads.virtual.enabled", true)
                        .property("spring.task.execution.mode", "force")
                        // One thread serves all clients, so whatever a request leaves on it meets the next.
                        .property("server.tomcat.threads.max", 1)
                        .property("server.tomcat.threads.min-spare", 1)
                        .start());
    }

    @AfterAll
    static void stop() {
        APPS.values().forEach(App::close);
        APPS.clear();
    }

    @OnBothStacks
    void graphQlMutationOnAnExecutorKnowsItsUser(Stack stack) {
        boolean virtual = Runtime.version().feature() >= 21;
        for (String mutation : virtual || stack == Stack.TOMCAT ? List.of("payLater", "pay") : List.of("payLater")) {
            desk.reset();
            String query =
                    "{\"query\": \"mutation { receipt: %s(order: \\\"%s\\\") }\"}".formatted(mutation, mutation + key);

            assertThat(Stream.of("ann", "bob", "ann")
                            .map(name -> on(stack)
                                    .http()
                                    .post("/graphql")
                                    .header("X-User-Id", name)
                                    .json(query)
                                    .send()
                                    .json("$.data.receipt")))
                    .containsExactly("1", "conflict", "1");
        }
    }

    @Test
    void asyncMethodAndPropagatingPoolKnowTheRequestsUser() {
        for (String way : List.of("async", "propagated")) {
            desk.reset();
            String order = way + key;

            assertThat(List.of(
                            pay("ann", way, order),
                            pay("bob", way, order),
                            pay("ann", way, order),
                            pay("ann", "here", order)))
                    .containsExactly("1", "conflict", "1", "1");
        }
    }

    @Test
    void workThatOutlivesItsRequestKeepsItsUser() {
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        Tills.GATES.put(key, gate);
        assertThat(pay("ann", "forget", key)).isEqualTo("accepted");
        assertThat(pay("bob", "here", "other" + key)).isEqualTo("1");
        gate.complete(true);

        assertThat(Tills.FORGOTTEN.get(key).join()).isEqualTo("2");
        assertThat(List.of(pay("bob", "here", key), pay("ann", "here", key))).containsExactly("conflict", "2");
    }

    @Test
    void lostCallerIsNeverGivenANamedOnesResultUnlessItIsShared() {
        Till till = on(Stack.TOMCAT).bean(Till.class);

        assertThat(List.of(pay("ann", "here", key), pay("bob", "pool", key))).containsExactly("1", "conflict");
        assertThat(List.of(pay("ann", "shared", key), outcomeOn(Tills.OWN_POOL, () -> till.payShared(key))))
                .containsOnly("2");
    }

    @Test
    void scheduledJobMatchesEveryCallerEvenFromItsGuardedCallsAsyncWork() {
        Till till = on(Stack.TOMCAT).bean(Till.class);
        Background background = on(Stack.TOMCAT).bean(Background.class);
        assertThat(pay("ann", "here", key)).isEqualTo("1");

        assertThat(outcomeOn(Tills.JOBS::add, () -> till.pay(key))).isEqualTo("1");
        assertThat(outcomeOn(
                        Tills.JOBS::add,
                        () -> till.checkOut(
                                key, () -> background.run(() -> till.pay(key)).join())))
                .isEqualTo("1");
    }

    @Test
    void retriedParentGetsTheResultsOfItsChildrenOnOtherThreads() {
        Till till = on(Stack.TOMCAT).bean(Till.class);
        Background background = on(Stack.TOMCAT).bean(Background.class);
        Executor propagating = task -> Tills.OWN_POOL.execute(
                ContextSnapshotFactory.builder().build().captureAll().wrap(task));
        Supplier<String> steps =
                () -> background.run(() -> till.step(key)).join() + outcomeOn(propagating, () -> till.step(key + 2));

        assertThatThrownBy(() -> till.checkOut(key, () -> {
                    throw new IllegalStateException("after " + steps.get());
                }))
                .hasMessage("after 12");
        assertThat(till.checkOut(key, steps)).isEqualTo("12");
        assertThat(steps.get()).isEqualTo("duplicateduplicate");
    }

    @Test
    void messageIsTheParentOfItsListenersAsyncWork() throws Throwable {
        Till till = on(Stack.TOMCAT).bean(Till.class);
        Background background = on(Stack.TOMCAT).bean(Background.class);
        for (int delivery = 0; delivery < 2; delivery++) {
            assertThat(Parent.with(
                            new Parent(List.of("orders", key), null),
                            () -> background.run(() -> till.step(key)).join()))
                    .isEqualTo("1");
        }
    }

    @Test
    void handOverKeepsTheApplicationsDecoratorAndTheRequestsBody() {
        App app = on(Stack.TOMCAT);

        assertThat(app.bean(Background.class).run(Tills.DECORATED::get).join()).isEqualTo("true");
        assertThat(app.http().post("/webhook").form("a=1").send().text()).isEqualTo("3");
    }

    private static String outcomeOn(Executor executor, Supplier<?> call) {
        return CompletableFuture.supplyAsync(() -> Tills.outcome(call), executor)
                .join();
    }

    private static String pay(String user, String way, String order) {
        return on(Stack.TOMCAT)
                .http()
                .post("/" + way + "/" + order)
                .header("X-User-Id", user)
                .send()
                .text();
    }
}
