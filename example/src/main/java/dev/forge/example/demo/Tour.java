package dev.forge.example.demo;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.forge.idempotent.test.Duplicates;
import dev.forge.idempotent.test.RedisServer;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.util.Assert;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

/** Sends duplicates over HTTP, prints the answers, and counts the orders that they made. */
final class Tour {
    private static final String CART = "{\"item\":\"coffee\",\"quantity\":2}";

    private final RestClient http;
    private boolean held = true;

    Tour(String url) {
        http = RestClient.builder()
                .baseUrl(url)
                .defaultStatusHandler(status -> true, (request, response) -> {})
                .build();
    }

    /** Returns whether each scene placed exactly one order. */
    boolean take(@Nullable RedisServer redis) {
        scene("A double click: POST /orders/quick twice", () -> twice(() -> post("/orders/quick", null)));
        scene("A retry: POST /orders twice with one Idempotency-Key", () -> twice(keyed()));
        scene("A retry storm: 100 of them at once", () -> atOnce(100, keyed()));
        if (redis == null) {
            System.out.println("\nThere is no Redis to stop, so the outage is left out.");
        } else {
            scene("An outage: Redis is stopped, then an order and its retry arrive", () -> {
                redis.stop();
                return twice(keyed());
            });
            redis.restart();
            System.out.println("\nRedis is started again.");
        }
        return held;
    }

    private void scene(String title, Supplier<List<String>> requests) {
        System.out.println("\n" + title);
        int before = orders();
        requests.get().stream()
                .collect(groupingBy(answer -> answer, TreeMap::new, counting()))
                .forEach((answer, times) -> System.out.printf("  %3d x %s%n", times, answer));
        int placed = orders() - before;
        System.out.println("  New orders in the database: " + placed);
        held &= placed == 1;
    }

    private static List<String> twice(Supplier<String> request) {
        return List.of(request.get(), request.get());
    }

    private static List<String> atOnce(int count, Supplier<String> request) {
        Duplicates<String> sent = Duplicates.fire(count, request::get);
        Assert.state(sent.failures().isEmpty(), () -> "Requests got no answer: " + sent.failures());
        return sent.values();
    }

    private Supplier<String> keyed() {
        String key = UUID.randomUUID().toString();
        return () -> post("/orders", key);
    }

    private String post(String path, @Nullable String key) {
        RestClient.RequestBodySpec request = http.post().uri(path).contentType(MediaType.APPLICATION_JSON);
        if (key != null) {
            request.header("Idempotency-Key", key);
        }
        ResponseEntity<JsonNode> response = request.body(CART).retrieve().toEntity(JsonNode.class);
        JsonNode body = Objects.requireNonNull(response.getBody());
        int status = response.getStatusCode().value();
        if (status != 201) {
            return "%d rejected  %s: %s"
                    .formatted(
                            status,
                            body.path("code").asString(""),
                            body.path("detail").asString(""));
        }
        boolean replayed = response.getHeaders().containsHeader("Idempotent-Replayed");
        return "%d %-9s order %s"
                .formatted(
                        status, replayed ? "replayed" : "ran", body.path("no").asString());
    }

    private int orders() {
        return Objects.requireNonNull(http.get().uri("/orders").retrieve().body(JsonNode.class))
                .size();
    }
}
