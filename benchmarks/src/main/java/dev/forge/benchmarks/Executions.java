package dev.forge.benchmarks;

import java.util.concurrent.atomic.LongAdder;

/** The business: it counts, and gives a receipt. */
final class Executions {

    private final LongAdder count = new LongAdder();

    Receipt run(Order order) {
        count();
        return Receipt.of(order);
    }

    void count() {
        count.increment();
    }

    long peek() {
        return count.sum();
    }

    long take() {
        return count.sumThenReset();
    }
}
