package dev.forge.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.example.Order.Status;
import dev.forge.idempotent.test.Duplicates;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

/** The guards that need no annotation, each under a race. */
class SqlGuardsTest extends RunningService {
    private static final Order ORDER = new Order("A-1", "tea", 3, Status.PLACED);

    @Autowired
    private OrderService service;

    @Autowired
    private Stock stock;

    @BeforeEach
    void stockTenTeas() {
        jdbc.sql("UPDATE stock SET quantity = 10 WHERE item = 'tea'").update();
    }

    @Test
    void uniqueIndexGivesEveryRacerTheOneRow() {
        assertThat(Duplicates.fire(20, () -> orders.insertOrGet(ORDER)).values())
                .hasSize(20)
                .containsOnly(ORDER);

        assertThat(orders.all()).containsExactly(ORDER);
    }

    @Test
    void uniqueIndexReturnsTheRowAsItIsNowAndRefusesAnotherCart() {
        orders.insertOrGet(ORDER);
        service.cancel("A-1");

        assertThat(orders.insertOrGet(ORDER).status()).isEqualTo(Status.CANCELLED);
        assertThatThrownBy(() -> orders.insertOrGet(new Order("A-1", "tea", 4, Status.PLACED)))
                .hasMessageContaining("Another order has this number");
    }

    @Test
    void stateMachineShipsOnceAndTellsEveryRacerSo() {
        orders.insertOrGet(ORDER);

        assertThat(Duplicates.fire(20, () -> service.ship("A-1").status()).values())
                .hasSize(20)
                .containsOnly(Status.SHIPPED);

        assertThat(stock.level("tea").quantity()).isEqualTo(7);
        assertThatThrownBy(() -> service.cancel("A-1")).hasMessageContaining("Only an order that is PLACED");
    }

    @Test
    void moveIsUndoneWhenItsEffectFails() {
        orders.insertOrGet(new Order("A-1", "tea", 11, Status.PLACED));

        assertThatThrownBy(() -> service.ship("A-1")).hasMessageContaining("out of stock");

        assertThat(orders.get("A-1").status()).isEqualTo(Status.PLACED);
    }

    @Test
    void optimisticLockRetriesAndLosesNoUpdate() {
        overtaken(Stock.ATTEMPTS - 1).take("tea", 3);

        assertThat(stock.level("tea").quantity()).isEqualTo(10 - (Stock.ATTEMPTS - 1) - 3);
    }

    @Test
    void optimisticLockGivesUpAfterItsAttempts() {
        assertThatThrownBy(() -> overtaken(Stock.ATTEMPTS).take("tea", 3)).hasMessageContaining("Try again");

        assertThat(stock.level("tea").quantity()).isEqualTo(10 - Stock.ATTEMPTS);
    }

    /** Stock from which a rival takes one between the read and the write, this many times. */
    private Stock overtaken(int times) {
        AtomicInteger left = new AtomicInteger(times);
        return new Stock(jdbc) {
            @Override
            Level level(String item) {
                Level read = super.level(item);
                if (left.getAndDecrement() > 0) {
                    stock.take(item, 1);
                }
                return read;
            }
        };
    }
}
