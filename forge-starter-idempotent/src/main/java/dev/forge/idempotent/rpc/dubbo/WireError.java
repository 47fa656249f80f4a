package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.support.Futures;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A refusal on its way to the consumer. It travels as a plain {@code RuntimeException} whose message starts with the
 * code: Dubbo would flatten our own class, a strict serializer would refuse it, and a consumer need not have it.
 */
final class WireError {
    /** With Protobuf messages, triple sends a status in place of the exception, and puts its name first. */
    private static final Pattern MESSAGE = Pattern.compile(
            "(?:UNKNOWN : )?\\[idempotent:([a-z_]+)] (.*?)(?: \\[reference:([\\w-]+)])?", Pattern.DOTALL);

    private WireError() {}

    static RuntimeException of(IdempotentException refusal) {
        String reference = refusal.reference() == null ? "" : " [reference:" + refusal.reference() + "]";
        RuntimeException error =
                new RuntimeException("[idempotent:" + refusal.code() + "] " + refusal.getMessage() + reference);
        error.setStackTrace(new StackTraceElement[0]);
        return error;
    }

    /** The refusal that an exception stands for. */
    static Optional<IdempotentException> read(Throwable failure) {
        Matcher message = MESSAGE.matcher(Objects.toString(failure.getMessage(), ""));
        return message.matches()
                ? ErrorCode.of(message.group(1))
                        .map(error -> error.exception(message.group(2)).withReference(message.group(3)))
                : Optional.empty();
    }

    /** The refusal behind a failed attempt, where it came as a status. */
    static Optional<IdempotentException> inStatus(Throwable failure) {
        return Futures.causes(failure).flatMap(cause -> read(cause).stream()).findFirst();
    }
}
