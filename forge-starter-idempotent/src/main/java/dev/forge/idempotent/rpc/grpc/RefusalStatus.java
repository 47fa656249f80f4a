package dev.forge.idempotent.rpc.grpc;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.Objects;
import java.util.Optional;

/** A refusal on the wire: a status, with our code and its reference in trailers. */
final class RefusalStatus {

    private static final Metadata.Key<String> CODE =
            Metadata.Key.of("idempotent-code", Metadata.ASCII_STRING_MARSHALLER);

    private static final Metadata.Key<String> REFERENCE =
            Metadata.Key.of("idempotent-reference", Metadata.ASCII_STRING_MARSHALLER);

    private RefusalStatus() {}

    static StatusRuntimeException of(IdempotentException refusal) {
        Status status = switch (refusal.error()) {
            case DUPLICATE, RESULT_UNAVAILABLE -> Status.ALREADY_EXISTS;
            case IN_PROGRESS -> Status.ABORTED;
            case CONFLICT, OUTCOME_UNKNOWN -> Status.FAILED_PRECONDITION;
            case KEY_MISSING, KEY_INVALID, TOKEN_INVALID -> Status.INVALID_ARGUMENT;
            case STORE_UNAVAILABLE -> Status.UNAVAILABLE;
        };
        Metadata trailers = new Metadata();
        trailers.put(CODE, refusal.code());
        if (refusal.reference() != null) {
            trailers.put(REFERENCE, refusal.reference());
        }
        return status.withDescription(refusal.getMessage()).asRuntimeException(trailers);
    }

    /** The refusal that a server has sent. */
    static Optional<IdempotentException> read(Status status, Metadata trailers) {
        return Optional.ofNullable(trailers.get(CODE))
                .flatMap(ErrorCode::of)
                .map(error -> error.exception(Objects.toString(status.getDescription(), error.code()))
                        .withReference(trailers.get(REFERENCE)));
    }
}
