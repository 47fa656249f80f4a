package dev.forge.idempotent.it.web;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.support.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.springframework.http.client.ReactorResourceFactory;

/** Two instances of one shop on each web server. They start on first use and serve the whole suite. */
enum Stack {
    TOMCAT,
    NETTY;

    static final Desk DESK = new Desk();
    static final MovableTime TIME = new MovableTime();

    /** What the shop's own catch-all handler was given. */
    static final Queue<Throwable> CAUGHT = new ConcurrentLinkedQueue<>();

    private static final Map<String, App> STARTED = new ConcurrentHashMap<>();

    App app() {
        return instance("first", () -> shop().with(Feature.THYMELEAF, Feature.SPRINGDOC));
    }

    Http http() {
        return app().http();
    }

    Http other() {
        return instance("second", () -> shop().with(Feature.THYMELEAF)).http();
    }

    /** An application of other parts on this server. */
    App.Builder of(Class<?>... sources) {
        // Any application that stops would dispose of Netty's global loops.
        ReactorResourceFactory loops = new ReactorResourceFactory();
        loops.setUseGlobalResources(false);
        loops.setShutdownQuietPeriod(Duration.ZERO);
        return App.of(sources)
                .bean("loops", loops)
                .property("server.shutdown", "immediate")
                .with(this == TOMCAT ? Feature.MVC : Feature.WEBFLUX)
                .property("spring.application.name", "shop-" + this)
                .property("idempotent.redis.timeout", "10s")
                .property("idempotent.wait-for", "50s")
                .bean("desk", DESK);
    }

    private App.Builder shop() {
        return of(
                        Shop.class,
                        Orders.class,
                        Orders.Accounts.class,
                        Payments.class,
                        SuspendingOrders.class,
                        KotlinOrders.class,
                        AsyncOrders.class,
                        PaymentsApi.class,
                        OwnerPages.class,
                        OwnerPages.Register.class,
                        OwnerPages.Visits.class,
                        this == TOMCAT ? ServletShop.class : ReactiveShop.class)
                .with(Feature.SECURITY)
                .bean("time", TIME)
                // With Kotlin 1.9, springdoc fails on the types of some of the Kotlin handlers.
                .property("springdoc.paths-to-match", "/payments,/map,/checkout,/accounts")
                .property("server.http2.enabled", true)
                .property("server.compression.enabled", true)
                .property("server.compression.min-response-size", "1KB")
                .property("server.forward-headers-strategy", "framework")
                .property("idempotent.max-waiters", 200)
                .property("idempotent.max-result-size", "64KB")
                .property("idempotent.token.endpoint.enabled", true)
                .property("idempotent.token.endpoint.per-minute", 5);
    }

    private App instance(String name, Supplier<App.Builder> app) {
        return STARTED.computeIfAbsent(this + name, unused -> app.get().start());
    }

    static final class MovableTime implements TimeSource {

        private volatile Duration ahead = Duration.ZERO;

        private volatile Instant stopped;

        void setStopped(boolean stop) {
            stopped = stop ? Instant.now() : null;
        }

        void setAhead(Duration ahead) {
            this.ahead = ahead;
        }

        @Override
        public Clock clock() {
            InstantSource source =
                    () -> Objects.requireNonNullElseGet(stopped, Instant::now).plus(ahead);
            return source.withZone(ZoneOffset.UTC);
        }
    }
}
