package dev.forge.example;

import dev.forge.example.Order.Status;
import java.util.List;
import java.util.Optional;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.web.server.ResponseStatusException;

/** The table of orders, with two guards in plain SQL: a unique index and a state machine. */
@Repository
class Orders {
    private final JdbcClient jdbc;

    Orders(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** The unique index decides. Looking first and inserting afterwards would let two callers through. */
    Order insertOrGet(Order order) {
        try {
            jdbc.sql("INSERT INTO orders (no, item, quantity, status) VALUES (?, ?, ?, ?)")
                    .params(
                            order.no(),
                            order.item(),
                            order.quantity(),
                            order.status().name())
                    .update();
            return order;
        } catch (DuplicateKeyException placedBefore) {
            Order existing = get(order.no());
            if (!existing.item().equals(order.item()) || existing.quantity() != order.quantity()) {
                throw new ResponseStatusException(HttpStatus.UNPROCESSABLE_CONTENT, "Another order has this number.");
            }
            return existing;
        }
    }

    /** Returns true to the one caller that made the move, and false to those who repeat it. */
    boolean move(String no, Status from, Status to) {
        int moved = jdbc.sql("UPDATE orders SET status = ? WHERE no = ? AND status = ?")
                .params(to.name(), no, from.name())
                .update();
        if (moved == 0 && get(no).status() != to) {
            throw new ResponseStatusException(
                    HttpStatus.CONFLICT, "Only an order that is " + from + " can be " + to + ".");
        }
        return moved == 1;
    }

    /** False if the order has been shipped or cancelled. */
    boolean change(String no, Cart cart) {
        return jdbc.sql("UPDATE orders SET item = ?, quantity = ? WHERE no = ? AND status = ?")
                        .params(cart.item(), cart.quantity(), no, Status.PLACED.name())
                        .update()
                == 1;
    }

    Optional<Order> find(String no) {
        return jdbc.sql("SELECT * FROM orders WHERE no = ?")
                .param(no)
                .query(Order.class)
                .optional();
    }

    Order get(String no) {
        return find(no).orElseThrow(
                        () -> new ResponseStatusException(HttpStatus.NOT_FOUND, "No order has this number."));
    }

    List<Order> all() {
        return jdbc.sql("SELECT * FROM orders ORDER BY id").query(Order.class).list();
    }
}
