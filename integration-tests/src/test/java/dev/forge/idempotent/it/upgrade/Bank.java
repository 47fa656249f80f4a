package dev.forge.idempotent.it.upgrade;

import com.rabbitmq.client.Channel;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.http.ResponseEntity;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.util.ContentCachingResponseWrapper;
import org.springframework.web.util.UriComponentsBuilder;
import reactor.core.publisher.Mono;

/** The application whose records were kept. The names of its classes, methods and fields are in them, so none may change. */
final class Bank {

    private Bank() {}

    /** No two runs have the same receipt, so an equal answer is a replay. */
    static final class Runs {
        final Queue<String> all = new ConcurrentLinkedQueue<>();

        Receipt of(String what) {
            all.add(what);
            return new Receipt(UUID.randomUUID().toString(), 0, List.of());
        }
    }

    public record Receipt(String id, int fee, List<String> notes) {}

    public record Form(int amount, boolean gift) {}

    /** Mostly fields at zero. */
    public static final class Order {
        public String no;
        public int amount;
        public boolean gift;
        public Integer discount = 0;
        public String remark = "";
        public String coupon;
        public List<String> tags = new ArrayList<>();
        public BigDecimal price = new BigDecimal("9.50");
        public LocalDate due = LocalDate.of(2030, 1, 1);
        public Date placed = Date.from(Instant.EPOCH);

        static Order of(String no, int amount) {
            Order order = new Order();
            order.no = no;
            order.amount = amount;
            return order;
        }
    }

    /** Two of these differ though their requests do not. */
    public static final class Stamped {
        public String no;
        public int amount;
        public boolean gift;
        public List<String> tags;
        public UUID made = UUID.randomUUID();
    }

    @EnableAsync
    static class Background {
        @Async
        public CompletableFuture<Receipt> run(Supplier<Receipt> work) {
            return CompletableFuture.completedFuture(work.get());
        }
    }

    static class Service {
        private final Runs runs;

        Service(Runs runs) {
            this.runs = runs;
        }

        @Idempotent(mode = Mode.REPLAY)
        public Receipt derived(Order order) {
            return runs.of("derived");
        }

        @Idempotent(key = "#order.no", mode = Mode.REPLAY)
        public Receipt business(Order order) {
            return runs.of("business");
        }

        @Idempotent(key = "#order.no", mode = Mode.REPLAY)
        public Receipt withPrincipal(Order order, Principal user) {
            return runs.of("withPrincipal");
        }

        @Idempotent(key = "#no")
        public Receipt parent(String no, @IdempotentIgnore Supplier<Receipt> steps) {
            return steps.get();
        }

        @Idempotent
        public Receipt derivedParent(String no, @IdempotentIgnore Supplier<Receipt> steps) {
            return steps.get();
        }

        @Idempotent(key = "#order.no")
        public Receipt childWithKey(Order order) {
            return runs.of("childWithKey");
        }

        @Idempotent
        public Receipt child(Order order) {
            return runs.of("child");
        }

        @Transactional
        @Idempotent(key = "#order.no", mode = Mode.REPLAY, ledger = true)
        public Receipt booked(Order order) {
            return runs.of("booked");
        }

        @Transactional
        @Idempotent(key = "#order.no", mode = Mode.REPLAY, ledger = true)
        public Receipt bookedWithPrincipal(Order order, Principal user) {
            return runs.of("bookedWithPrincipal");
        }
    }

    @RestController
    static class Front {
        private final Runs runs;
        private final Service service;
        private final Background background;

        Front(Runs runs, Service service, Background background) {
            this.runs = runs;
            this.service = service;
            this.background = background;
        }

        @Idempotent
        @PostMapping("/orders")
        public Receipt order(@RequestBody Order order) {
            return runs.of("order");
        }

        @Idempotent(mode = Mode.REPLAY)
        @PostMapping("/entity")
        public Mono<ResponseEntity<Receipt>> entity(@RequestBody Order order, UriComponentsBuilder uri) {
            return Mono.fromSupplier(() ->
                    ResponseEntity.status(201).header("Location", "/orders/1").body(runs.of("entity")));
        }

        @Idempotent(mode = Mode.REPLAY)
        @PostMapping("/map")
        public Receipt map(@RequestBody Map<String, Object> order) {
            return runs.of("map");
        }

        @Idempotent(mode = Mode.REPLAY)
        @PostMapping("/form")
        public Receipt form(Form form) {
            return runs.of("form");
        }

        @Idempotent(mode = Mode.REPLAY)
        @PutMapping("/orders/{no}")
        public Receipt replace(@PathVariable String no, @RequestBody Order order) {
            return runs.of("replace");
        }

        @Idempotent(key = "#order.no", mode = Mode.REPLAY)
        @PostMapping("/business")
        public Receipt business(@RequestBody Order order) {
            return runs.of("business");
        }

        @Idempotent(key = "#order.no", mode = Mode.REPLAY, scope = Scope.CALLER)
        @PostMapping("/own")
        public Receipt own(@RequestBody Order order) {
            return runs.of("own");
        }

        @Idempotent(source = KeySource.TOKEN, mode = Mode.REPLAY)
        @PostMapping("/checkout")
        public Receipt checkout(@RequestBody Order order) {
            return runs.of("checkout");
        }

        @Transactional
        @Idempotent(ledger = true)
        @PostMapping("/booked")
        public Receipt booked(@RequestBody Order order) {
            return runs.of("booked");
        }

        @Idempotent
        @PostMapping("/parent")
        public ResponseEntity<Receipt> parent(
                @RequestBody Order order, @IdempotentIgnore @RequestHeader("X-Status") int status) {
            return ResponseEntity.status(status).body(service.child(order));
        }

        @Idempotent
        @PutMapping("/parent/{no}")
        public ResponseEntity<Receipt> replaceInSteps(
                @PathVariable String no,
                @RequestBody Order order,
                @IdempotentIgnore @RequestHeader("X-Status") int status) {
            return ResponseEntity.status(status).body(service.child(order));
        }

        @Idempotent(mode = Mode.REPLAY)
        @PostMapping("/stamped")
        public Receipt stamped(@RequestBody Stamped order) {
            return runs.of("stamped");
        }

        @Idempotent(mode = Mode.REPLAY)
        @PostMapping("/reversed")
        public Receipt reversed(@RequestBody Order order) {
            return runs.of("reversed");
        }

        @PostMapping("/unguarded")
        public CompletableFuture<Receipt> unguarded(@RequestBody Order order) {
            return background.run(() -> service.derived(order));
        }
    }

    static class Listeners {
        static final String NAME = "upgrade";

        private final Runs runs;

        Listeners(Runs runs) {
            this.runs = runs;
        }

        @Idempotent
        @RabbitListener(queuesToDeclare = @org.springframework.amqp.rabbit.annotation.Queue(NAME))
        public void fromRabbit(String text, Channel channel) {
            runs.of(text);
        }

        @Idempotent
        @KafkaListener(id = NAME, topics = NAME, properties = "auto.offset.reset=earliest")
        public void fromKafka(String text) {
            runs.of(text);
        }
    }

    /** Each makes a step and tells its result. The guarded ones then fail, so that their message runs again. */
    static class Consumers {

        private final Queue<String> results = new ConcurrentLinkedQueue<>();
        private final Service service;

        Consumers(Service service) {
            this.service = service;
        }

        @RabbitListener(queuesToDeclare = @org.springframework.amqp.rabbit.annotation.Queue("child-of-message"))
        public void unguarded(String no) {
            results.add(Sample.outcome(() -> service.child(Order.of(no, 1))));
        }

        @Idempotent
        @RabbitListener(queuesToDeclare = @org.springframework.amqp.rabbit.annotation.Queue("child-of-listener"))
        public void guarded(String no) {
            unguarded(no);
            throw new AmqpRejectAndDontRequeueException("The next step fails");
        }

        @RabbitListener(
                queuesToDeclare = @org.springframework.amqp.rabbit.annotation.Queue("child-of-messages"),
                batch = "true")
        public void unguardedBatch(List<String> nos) {
            unguarded(nos.get(0));
        }

        @Idempotent
        @RabbitListener(
                queuesToDeclare = @org.springframework.amqp.rabbit.annotation.Queue("child-of-batch"),
                batch = "true")
        public void guardedBatch(List<String> nos) {
            guarded(nos.get(0));
        }

        public Queue<String> results() {
            return results;
        }
    }

    /** A filter with no order, which encodes one handler's responses by writing them backwards. */
    static class Reversing implements Filter {

        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            if (!((HttpServletRequest) request).getRequestURI().equals("/reversed")) {
                chain.doFilter(request, response);
                return;
            }
            var held = new ContentCachingResponseWrapper((HttpServletResponse) response);
            chain.doFilter(request, held);
            String text =
                    new StringBuilder(new String(held.getContentAsByteArray(), StandardCharsets.UTF_8)).reverse() + "!";
            response.getOutputStream().write(text.getBytes(StandardCharsets.UTF_8));
        }
    }
}
