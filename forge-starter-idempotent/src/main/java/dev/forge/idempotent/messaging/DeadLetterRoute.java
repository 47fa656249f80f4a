package dev.forge.idempotent.messaging;

/**
 * The way to a Stream binding's dead-letter queue. The starter sends a refused message there itself, because a binder
 * gives the original up even if its copy did not arrive.
 *
 * @param exchange empty on Kafka
 */
public record DeadLetterRoute(String exchange, Address address) {

    /** Gives the topic or routing key for a message, from the topic or queue that it came from. */
    public interface Address {
        String of(String source, Object message, Exception refusal);
    }
}
