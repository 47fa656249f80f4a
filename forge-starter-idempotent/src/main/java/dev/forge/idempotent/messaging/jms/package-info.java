/** Listeners of Spring JMS. */
@NullMarked
package dev.forge.idempotent.messaging.jms;

import org.jspecify.annotations.NullMarked;
