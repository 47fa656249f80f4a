package dev.forge.example;

import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.web.server.ResponseStatusException;

/** What is on the shelf, under an optimistic lock: different orders that race never undo each other's update. */
@Repository
class Stock {
    static final int ATTEMPTS = 5;

    record Level(int quantity, long version) {}

    private final JdbcClient jdbc;

    Stock(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    void take(String item, int quantity) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Level level = level(item);
            if (level.quantity() < quantity) {
                throw new ResponseStatusException(HttpStatus.CONFLICT, "The item is out of stock.");
            }
            int updated = jdbc.sql(
                            "UPDATE stock SET quantity = ?, version = version + 1 WHERE item = ? AND version = ?")
                    .params(level.quantity() - quantity, item, level.version())
                    .update();
            if (updated == 1) {
                return;
            }
        }
        throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE, "The item is in high demand. Try again.");
    }

    Level level(String item) {
        return jdbc.sql("SELECT quantity, version FROM stock WHERE item = ?")
                .param(item)
                .query(Level.class)
                .optional()
                .orElse(new Level(0, 0));
    }
}
