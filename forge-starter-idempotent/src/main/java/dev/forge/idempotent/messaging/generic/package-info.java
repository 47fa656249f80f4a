/** Listeners whose containers the starter has no hook in: Spring's events, SQS, Pulsar and others. */
@Internal
@NullMarked
package dev.forge.idempotent.messaging.generic;

import dev.forge.idempotent.support.Internal;
import org.jspecify.annotations.NullMarked;
