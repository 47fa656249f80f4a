package dev.forge.idempotent.it.web;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Min;
import java.math.BigDecimal;
import java.net.URI;
import java.time.Instant;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.WebDataBinder;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Handlers that are the same on both stacks. */
@RestController
class Orders {

    record Order(String item, BigDecimal price, Map<String, Object> extra) {}

    record Quantity(@Min(1) int count, String token) {}

    static class Card {
        private String number;

        @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
        public String pin;

        public void setNumber(String number) {
            this.number = number;
        }

        public String getNumber() {
            return "****" + number.substring(number.length() - 1);
        }
    }

    record Unprintable(int run) {
        @Override
        public int run() {
            throw new IllegalStateException("It cannot be rendered");
        }
    }

    private final Desk desk;
    private final Payments payments;

    Orders(Desk desk, Payments payments) {
        this.desk = desk;
        this.payments = payments;
    }

    @Idempotent
    @PostMapping("/entity")
    public ResponseEntity<?> entity() {
        int run = desk.run();
        return ResponseEntity.created(URI.create("/orders/" + run))
                .header("Set-Cookie", "session=secret")
                .header("X-Tag", "a", "b")
                .body(new Order("书 " + run, new BigDecimal("1.50"), Map.of()));
    }

    @Idempotent
    @PostMapping("/map")
    @SuppressWarnings("rawtypes")
    public Map map() {
        return Map.of("run", desk.run(), "at", Instant.now());
    }

    @Idempotent
    @PostMapping("/primitive")
    public long primitive() {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/void")
    @ResponseStatus(HttpStatus.ACCEPTED)
    public void nothing() {
        desk.run();
    }

    @Idempotent
    @PostMapping(path = "/binary", produces = "application/octet-stream")
    public byte[] binary(@RequestParam(defaultValue = "5000") int size) {
        byte[] bytes = new byte[size];
        new Random(desk.run()).nextBytes(bytes);
        return bytes;
    }

    @Idempotent
    @PostMapping(path = "/text", produces = "text/plain")
    public String text() {
        return ("run " + desk.run()).repeat(1000);
    }

    @Idempotent
    @PostMapping("/future")
    public CompletableFuture<Map<String, Integer>> future() {
        return desk.later().toFuture();
    }

    @Idempotent
    @PostMapping("/mono")
    public Mono<Map<String, Integer>> mono() {
        return desk.later();
    }

    @Idempotent
    @PostMapping("/mono-void")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    public Mono<Void> monoOfNothing() {
        return desk.later().then();
    }

    @Idempotent
    @PostMapping("/cookie")
    public Mono<ResponseEntity<Integer>> cookie() {
        return Mono.fromFuture(desk)
                .map(run -> ResponseEntity.status(201)
                        .header("Set-Cookie", "session=secret")
                        .body(run));
    }

    @Idempotent
    @PostMapping(path = "/events", produces = "text/event-stream")
    public Flux<String> events() {
        return Flux.concat(Mono.just("begun"), desk.later().thenReturn("ended"));
    }

    @Idempotent
    @PostMapping("/unprintable")
    public Unprintable unprintable() {
        return new Unprintable(desk.run());
    }

    @Idempotent
    @PostMapping("/status/{status}")
    public ResponseEntity<Integer> status(@PathVariable int status) {
        return ResponseEntity.status(status).body(desk.run());
    }

    @Idempotent(unless = "#result.statusCode.is5xxServerError()")
    @PostMapping("/unless/{status}")
    public ResponseEntity<Integer> unless(@PathVariable int status) {
        return ResponseEntity.status(status).body(desk.run());
    }

    @Idempotent(source = KeySource.HEADER)
    @PostMapping("/orders")
    public Map<String, Integer> order(@RequestBody Order order) {
        return desk.receipt();
    }

    /** The variable is no argument, so only the path tells two shops apart. */
    @Idempotent
    @PostMapping("/shops/{shop}/orders")
    public Map<String, Integer> orderAt(@RequestBody(required = false) Map<String, Object> order) {
        return desk.receipt();
    }

    @Idempotent(fingerprint = "none")
    @PostMapping("/no-fingerprint")
    public int noFingerprint() {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/cards")
    public int card(@RequestBody Card card) {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/signed")
    public int signed(@IdempotentIgnore @RequestParam("ts") long timestamp) {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/headers")
    public int headers(
            HttpEntity<String> entity, @RequestHeader Map<String, String> all, @RequestHeader(WebTest.KEY) String key) {
        return desk.run();
    }

    @Idempotent(source = KeySource.TOKEN)
    @PostMapping("/checkout")
    public Map<String, Integer> checkout() {
        return desk.receipt();
    }

    @Idempotent(source = KeySource.TOKEN, scope = Scope.SHARED)
    @PostMapping("/checkout-shared")
    public int checkoutShared() {
        return desk.run();
    }

    @Idempotent(source = KeySource.TOKEN, key = "#quantity.token")
    @PostMapping("/checkout-json")
    public int checkoutJson(@RequestBody Quantity quantity) {
        return desk.run();
    }

    @Idempotent(source = KeySource.TOKEN)
    @PostMapping("/checkout-form")
    public String checkoutForm(@Valid @ModelAttribute Quantity quantity, BindingResult errors) {
        return errors.hasErrors() ? "correct it" : "run " + desk.run();
    }

    @Idempotent
    @PreAuthorize("@gate.admits(authentication.name)")
    @PostMapping("/members")
    public Mono<Map<String, Integer>> members() {
        return desk.later();
    }

    @Idempotent
    @PostMapping("/calls/{service}")
    public int calls(@PathVariable String service) {
        return switch (service) {
            case "key" -> payments.needsKey();
            case "token" -> payments.needsToken();
            default -> payments.charge("book");
        };
    }

    @Idempotent(name = "refund", key = "#order", mode = Mode.REPLAY)
    @PostMapping("/refunds/{order}")
    public Integer refund(@PathVariable String order) {
        return desk.run();
    }

    @PostMapping("/unguarded/outer")
    public Mono<Integer> outer() {
        return payments.outer(UUID.randomUUID(), () -> payments.chargeLater("book"));
    }

    @PostMapping("/unguarded/charge")
    public Mono<Integer> charge() {
        return payments.chargeLater("book");
    }

    @PostMapping("/unguarded/settle/{order}")
    public Mono<Integer> settle(@PathVariable String order) {
        return payments.settle(order);
    }

    @Idempotent
    @RestController
    static class Accounts {

        private final Desk desk;

        Accounts(Desk desk) {
            this.desk = desk;
        }

        @ModelAttribute("bank")
        public String bank() {
            return "bank";
        }

        @InitBinder
        public void bind(WebDataBinder binder) {}

        @GetMapping("/accounts")
        public int list() {
            return desk.run();
        }

        @RequestMapping("/accounts/any")
        public int any(@RequestParam(defaultValue = "1") int count) {
            return desk.run();
        }

        @ExceptionHandler
        public String failed(CompletionException failure) {
            return "failed";
        }
    }
}
