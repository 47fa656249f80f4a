/** Listeners of Spring Kafka. */
@NullMarked
package dev.forge.idempotent.messaging.kafka;

import org.jspecify.annotations.NullMarked;
