/** Spring Cloud Stream's functions. Its Kafka and RabbitMQ binders run containers that the brokers' own hooks fit. */
@Internal
@NullMarked
package dev.forge.idempotent.messaging.stream;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
