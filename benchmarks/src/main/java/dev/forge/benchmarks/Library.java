package dev.forge.benchmarks;

/** A published library to run beside ours, found as a service when its Maven profile is on. */
interface Library {

    String name();

    void start(Bench bench);

    /** Guards the order by its number, and replays its receipt. */
    Receipt pay(Order order);

    /** Guards the number, and replays the payload. */
    Payload echo(String no, Payload payload);

    void close();
}
