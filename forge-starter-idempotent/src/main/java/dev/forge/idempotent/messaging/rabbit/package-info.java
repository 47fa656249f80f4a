/** Listeners of Spring AMQP. */
@NullMarked
package dev.forge.idempotent.messaging.rabbit;

import org.jspecify.annotations.NullMarked;
