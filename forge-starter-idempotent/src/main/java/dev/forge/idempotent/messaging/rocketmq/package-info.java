/** Listeners of rocketmq-spring. */
@NullMarked
package dev.forge.idempotent.messaging.rocketmq;

import org.jspecify.annotations.NullMarked;
