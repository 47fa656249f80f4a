package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletResponseWrapper;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.PriorityBlockingQueue;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** What has no annotation works as it does with no starter. */
class UntouchedIT {

    private final List<Object> seen = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void priorityQueueOrdersItsTasks(boolean enabled) {
        try (var context =
                LightContext.start(new Runs(), Map.of("idempotent.enabled", enabled), Pools.class, Guarded.class)) {
            ThreadPoolTaskExecutor pool = context.getBean("byPriority", ThreadPoolTaskExecutor.class);
            CompletableFuture<Void> queued = new CompletableFuture<>();

            try {
                context.getBean(Guarded.class).inside(() -> {
                    pool.execute(queued::join);
                    List.of(2, 3, 1).forEach(priority -> pool.execute(new Ranked(priority, seen)));
                });
            } finally {
                queued.complete(null);
            }

            Awaitility.await().until(() -> seen.size() == 3);
            assertThat(seen).containsExactly(1, 2, 3);
        }
    }

    @Test
    void poolsThatLookAtTheirTasksGetThemAsTheyWereSubmitted() {
        try (var context = LightContext.start(new Runs(), Map.of(), Pools.class, Guarded.class)) {
            ThreadPoolTaskExecutor full = context.getBean("rejecting", ThreadPoolTaskExecutor.class);
            Watching watching = context.getBean(Watching.class);
            CompletableFuture<Void> rejected = new CompletableFuture<>();
            CompletableFuture<String> childKey = new CompletableFuture<>();

            context.getBean(Guarded.class).inside(() -> {
                full.execute(() -> {
                    childKey.complete(IdempotentContext.childKey("step"));
                    rejected.join();
                });
                try {
                    full.execute(new Ranked(7, seen));
                } finally {
                    rejected.complete(null);
                }
                var unused = watching.submit(() -> {});
            });

            assertThat(seen).containsExactly("rejected 7");
            assertThat(childKey).succeedsWithin(Duration.ofMinutes(1));
            assertThat(watching.last).succeedsWithin(Duration.ofMinutes(1)).isInstanceOf(Future.class);
        }
    }

    @Test
    void mvcApplicationThatGuardsNothingKeepsItsResponseAndItsExecutor() {
        try (App app = App.of(Servlets.class, Pools.class).with(Feature.MVC).start()) {
            assertThat(app.http().get("/response").send().text())
                    .contains("org.apache.catalina.")
                    .doesNotContain("dev.forge");
            assertThat(new DirectFieldAccessor(app.context().getBean("byPriority")).getPropertyValue("taskDecorator"))
                    .isNull();
        }
    }

    @Test
    void webFluxApplicationThatGuardsNothingKeepsItsContext() {
        try (App app = App.of(Reactive.class).with(Feature.WEBFLUX).start()) {
            assertThat(app.http().get("/context").send().text())
                    .startsWith("keys")
                    .doesNotContain("dev.forge");
        }
    }

    record Ranked(int priority, List<Object> seen) implements Runnable, Comparable<Ranked> {

        @Override
        public void run() {
            seen.add(priority);
        }

        @Override
        public int compareTo(Ranked other) {
            return Integer.compare(priority, other.priority);
        }
    }

    static class Guarded {

        @Idempotent(key = "'once'", fingerprint = "none")
        void inside(Runnable work) {
            work.run();
        }
    }

    @SuppressWarnings("serial")
    static class Watching extends ThreadPoolTaskExecutor {

        final CompletableFuture<Object> last = new CompletableFuture<>();

        @Override
        protected void afterExecute(Runnable task, Throwable failure) {
            super.afterExecute(task, failure);
            last.complete(task);
        }
    }

    static class Pools {

        @Bean
        @SuppressWarnings("serial")
        ThreadPoolTaskExecutor byPriority() {
            return new ThreadPoolTaskExecutor() {
                @Override
                protected BlockingQueue<Runnable> createQueue(int capacity) {
                    return new PriorityBlockingQueue<>();
                }
            };
        }

        @Bean
        ThreadPoolTaskExecutor rejecting() {
            ThreadPoolTaskExecutor pool = new ThreadPoolTaskExecutor();
            pool.setMaxPoolSize(1);
            pool.setQueueCapacity(0);
            pool.setRejectedExecutionHandler(
                    (task, full) -> ((Ranked) task).seen().add("rejected " + ((Ranked) task).priority()));
            return pool;
        }

        @Bean
        Watching watching() {
            return new Watching();
        }
    }

    @RestController
    static class Servlets {

        @GetMapping("/response")
        void response(ServletResponse response) throws IOException {
            ServletResponse layer = response;
            while (layer != null) {
                response.getWriter().println(layer.getClass().getName());
                layer = layer instanceof ServletResponseWrapper wrapper ? wrapper.getResponse() : null;
            }
        }
    }

    @RestController
    static class Reactive {

        @GetMapping("/context")
        Mono<String> context() {
            return Mono.deferContextual(context ->
                    Mono.just("keys " + context.stream().map(Map.Entry::getKey).toList()));
        }
    }
}
