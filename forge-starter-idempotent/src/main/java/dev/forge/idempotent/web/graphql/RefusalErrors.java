package dev.forge.idempotent.web.graphql;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.support.Futures;
import graphql.ErrorClassification;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import graphql.schema.DataFetchingEnvironment;
import java.util.List;
import java.util.Map;
import org.springframework.core.Ordered;
import org.springframework.graphql.execution.DataFetcherExceptionResolver;
import org.springframework.graphql.execution.ErrorType;
import reactor.core.publisher.Mono;

/** Answers a refusal as an error of its field, with our code. Spring would call it an internal error. */
final class RefusalErrors implements DataFetcherExceptionResolver, Ordered {

    private enum Classification implements ErrorClassification {
        CONFLICT,
        UNAVAILABLE
    }

    /** Before the application's unordered resolvers, since one that catches everything would hide a refusal. */
    @Override
    public int getOrder() {
        return 0;
    }

    @Override
    public Mono<List<GraphQLError>> resolveException(Throwable failure, DataFetchingEnvironment field) {
        if (!(Futures.cause(failure) instanceof IdempotentException refusal)) {
            return Mono.empty();
        }
        ErrorClassification type = switch (refusal.error().httpStatus()) {
            case 400 -> ErrorType.BAD_REQUEST;
            case 503 -> Classification.UNAVAILABLE;
            default -> Classification.CONFLICT;
        };
        return Mono.just(List.of(GraphqlErrorBuilder.newError(field)
                .errorType(type)
                .message("%s", refusal.getMessage())
                .extensions(
                        refusal.reference() == null
                                ? Map.of("code", refusal.code())
                                : Map.of("code", refusal.code(), "reference", refusal.reference()))
                .build()));
    }
}
