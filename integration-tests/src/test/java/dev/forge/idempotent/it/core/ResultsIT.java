package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ResultsIT extends TwoInstances {

    record R<T>(int code, T data) {}

    record Order(String no, BigDecimal total, Instant at) {}

    abstract static class Generic<T> {
        @Idempotent(key = "#no", mode = Mode.REPLAY)
        R<List<T>> wrap(String no, @IdempotentIgnore List<T> values) {
            return new R<>(200, values);
        }
    }

    static class Orders extends Generic<Order> {
        private final Runs runs;

        Orders(Runs runs) {
            this.runs = runs;
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        Order nothing(String no) {
            runs.run();
            return null;
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        boolean no(String no) {
            return runs.run() < 0;
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        Optional<Order> empty(String no) {
            runs.run();
            return Optional.empty();
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        void effect(String no) {
            runs.run();
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        Object any(String no, @IdempotentIgnore Object result) {
            runs.run();
            return result;
        }
    }

    @Override
    App.Builder application() {
        return App.of(Orders.class);
    }

    @Test
    void genericEnvelopeReplaysEqualAsItsOwnCopy() {
        List<Order> orders = List.of(new Order("1", new BigDecimal("9.90"), Instant.now()));
        R<List<Order>> first = one.bean(Orders.class).wrap(key, orders);
        assertThat(two.bean(Orders.class).wrap(key, List.of())).isEqualTo(first);
        assertThat(one.bean(Orders.class).wrap(key, List.of())).isEqualTo(first).isNotSameAs(first);
    }

    @Test
    void emptyResultsReplayEqual() {
        for (App app : List.of(one, two)) {
            Orders orders = app.bean(Orders.class);
            assertThat(orders.nothing(key)).isNull();
            assertThat(orders.no(key)).isFalse();
            assertThat(orders.empty(key)).isEmpty();
            orders.effect(key);
        }
        assertThat(runs.count()).isEqualTo(4);
    }

    @Test
    void hugeOrCyclicResultReachesItsFirstCallerAndKeepsItsKey() {
        List<Object> cycle = new ArrayList<>();
        cycle.add(cycle);
        for (Object result : List.of(new byte[20 << 20], cycle)) {
            String no = key + runs.count();
            assertThat(one.bean(Orders.class).any(no, result) == result).isTrue();
            assertRefused("result_unavailable", () -> two.bean(Orders.class).any(no, result));
        }
        assertThat(runs.count()).isEqualTo(2);
    }
}
