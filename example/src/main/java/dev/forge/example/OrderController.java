package dev.forge.example;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;
import java.net.URI;
import java.util.List;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/orders")
class OrderController {
    private final OrderService service;
    private final Orders orders;

    OrderController(OrderService service, Orders orders) {
        this.service = service;
        this.orders = orders;
    }

    /** For a button: the same caller with the same cart is rejected for five seconds. The client sends nothing extra. */
    @Idempotent(expire = "5s")
    @PostMapping("/quick")
    ResponseEntity<Order> buyNow(@Valid @RequestBody Cart cart) {
        return created(service.place(Order.newNumber(), cart));
    }

    /** For an API: a retry with the same {@code Idempotency-Key} gets the first response again. */
    @Idempotent(source = KeySource.HEADER, expire = "24h")
    @PostMapping
    ResponseEntity<Order> create(@Valid @RequestBody Cart cart) {
        return created(service.place(Order.newNumber(), cart));
    }

    /** For a partner that numbers its orders, and may send them to Kafka too. The guard is on the service. */
    @PutMapping("/{no}")
    Order put(@PathVariable @NotBlank @Size(max = 64) String no, @Valid @RequestBody Cart cart) {
        return service.place(no, cart);
    }

    @PostMapping("/{no}/ship")
    Order ship(@PathVariable String no) {
        return service.ship(no);
    }

    @PostMapping("/{no}/cancel")
    Order cancel(@PathVariable String no) {
        return service.cancel(no);
    }

    @GetMapping("/{no}")
    Order get(@PathVariable String no) {
        return orders.get(no);
    }

    @GetMapping
    List<Order> list() {
        return orders.all();
    }

    private static ResponseEntity<Order> created(Order order) {
        return ResponseEntity.created(URI.create("/orders/" + order.no())).body(order);
    }
}
