package dev.forge.idempotent.messaging;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a container delivers to. For Spring Cloud Stream the container's listener does not show that.
 *
 * @param methods the guarded ones among the methods that it calls
 * @param deadLetters null unless it belongs to a Stream binding that has a dead-letter queue
 */
public record Binding(
        List<ListenerMethod> methods,
        boolean batch,
        @Nullable DeadLetterRoute deadLetters) {}
