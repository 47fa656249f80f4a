package dev.forge.idempotent.messaging.kafka;

import org.springframework.kafka.support.converter.ConversionException;

/** A record that no retry can help. Error handlers and retry topics know its superclass as fatal. */
final class NotRetryable extends ConversionException {

    private static final long serialVersionUID = 1;

    NotRetryable(String reason, Throwable cause) {
        super(reason, cause);
    }
}
