package dev.forge.idempotent.it.messaging;

import dev.forge.idempotent.it.support.App;
import org.springframework.context.Lifecycle;

/** What the tests need of a broker. A destination is a topic or a queue. */
interface Broker {

    /** An application on this broker, whose dead letters go to its probe. */
    App.Builder application(Class<?>... listeners);

    void create(String destination);

    /** Sends a message with an id of its own. */
    void send(String destination, String text);

    /** Sends one message to the consumers of a destination, and to those whose {@code suffix} is this. */
    default void publish(String destination, String suffix, String text) {
        send(destination, text);
    }

    /** Whether every message that was sent is acknowledged or dead. */
    boolean isDrained(App app, String destination);

    Lifecycle container(App app, String destination);
}
