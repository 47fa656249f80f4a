package dev.forge.idempotent.it.core;

import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts real executions, and lets a test say what the next ones do. */
class Runs {

    private final AtomicInteger count = new AtomicInteger();
    private volatile Callable<?> work = () -> null;

    int count() {
        return count.get();
    }

    void reset() {
        count.set(0);
        work = () -> null;
    }

    void doing(Callable<?> work) {
        this.work = work;
    }

    void failingWith(RuntimeException failure) {
        doing(() -> {
            throw failure;
        });
    }

    /** Returns which execution this is. */
    int run() {
        int number = count.incrementAndGet();
        try {
            work.call();
            return number;
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
