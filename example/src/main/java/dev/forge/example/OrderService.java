package dev.forge.example;

import dev.forge.example.Order.Status;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import jakarta.validation.Valid;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.validation.annotation.Validated;

@Service
@Validated
class OrderService {
    private final Orders orders;
    private final Stock stock;

    OrderService(Orders orders, Stock stock) {
        this.orders = orders;
        this.stock = stock;
    }

    /** Runs once for an order number, whether it comes over HTTP, from Kafka, or both at once. */
    @Idempotent(key = "#no", mode = Mode.REPLAY, expire = "24h")
    Order place(String no, @Valid Cart cart) {
        return orders.insertOrGet(new Order(no, cart.item(), cart.quantity(), Status.PLACED));
    }

    /** Needs no annotation: of all calls for an order, one changes its status, and only that one takes stock. */
    @Transactional(isolation = Isolation.READ_COMMITTED)
    Order ship(String no) {
        boolean first = orders.move(no, Status.PLACED, Status.SHIPPED);
        Order order = orders.get(no);
        if (first) {
            stock.take(order.item(), order.quantity());
        }
        return order;
    }

    Order cancel(String no) {
        orders.move(no, Status.PLACED, Status.CANCELLED);
        return orders.get(no);
    }
}
