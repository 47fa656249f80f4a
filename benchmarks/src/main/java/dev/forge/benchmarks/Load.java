package dev.forge.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** A pool of threads, each of which calls again as soon as it has its answer. */
record Load(int threads, ThreadFactory factory, Duration duration) {

    static final Duration TURN = Duration.ofMillis(Long.getLong("turn", 1000));

    /** One call. */
    interface Step {
        void run() throws Exception;
    }

    /** The items from {@code first} on, {@code step} apart. */
    interface Share {
        void run(int first, int step) throws Exception;
    }

    record Done(long calls, double seconds) {
        double rate() {
            return (double) calls / seconds;
        }
    }

    static Load of(int threads) {
        return new Load(threads, Thread::new, TURN);
    }

    static void sleepUntil(long nanoTime) {
        while (nanoTime - System.nanoTime() > 0) {
            LockSupport.parkNanos(nanoTime - System.nanoTime());
        }
    }

    Done run(Step step) throws Exception {
        return runEach(() -> step);
    }

    /** Each thread keeps a schedule, and catches up when it falls behind. */
    Done paced(double rate, Step step) throws Exception {
        long interval = (long) (threads * 1e9 / rate);
        return runEach(() -> {
            long[] due = {0};
            return () -> {
                due[0] = due[0] == 0
                        ? System.nanoTime() + ThreadLocalRandom.current().nextLong(interval)
                        : due[0] + interval;
                sleepUntil(due[0]);
                step.run();
            };
        });
    }

    /** Each thread gets a step of its own. */
    Done runEach(Callable<Step> steps) throws Exception {
        CountDownLatch go = new CountDownLatch(1);
        AtomicBoolean stop = new AtomicBoolean();
        List<Future<Long>> workers = new ArrayList<>();
        ExecutorService pool = Executors.newFixedThreadPool(threads, factory);
        for (int i = 0; i < threads; i++) {
            Step step = steps.call();
            workers.add(pool.submit(() -> {
                go.await();
                long calls = 0;
                do {
                    step.run();
                    calls++;
                } while (!stop.get());
                return calls;
            }));
        }
        pool.shutdown();
        long started = System.nanoTime();
        go.countDown();
        Thread.sleep(duration.toMillis());
        stop.set(true);
        long calls = 0;
        for (Future<Long> worker : workers) {
            calls += worker.get();
        }
        return new Done(calls, (System.nanoTime() - started) / 1e9);
    }

    /** Divides a fixed amount of work between the threads, however long it takes. */
    void share(Share work) throws Exception {
        List<Future<?>> workers = new ArrayList<>();
        ExecutorService pool = Executors.newFixedThreadPool(threads, factory);
        for (int i = 0; i < threads; i++) {
            int first = i;
            workers.add(pool.submit(() -> {
                work.run(first, threads);
                return true;
            }));
        }
        pool.shutdown();
        for (Future<?> worker : workers) {
            worker.get();
        }
    }
}
