package dev.forge.idempotent.web.graphql;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.support.EventLoops;
import graphql.GraphQLContext;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.SimplePerformantInstrumentation;
import graphql.execution.instrumentation.parameters.InstrumentationFieldFetchParameters;
import graphql.language.OperationDefinition.Operation;
import graphql.schema.DataFetcher;
import graphql.schema.DataFetchingEnvironment;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Shows the guards the mutation field that is being run, and its caller, on whichever thread Spring calls its method. */
final class MutationInstrumentation extends SimplePerformantInstrumentation {

    private static final String FIELD = MutationInstrumentation.class.getName();
    private static final ThreadLocal<DataFetchingEnvironment> CURRENT = new ThreadLocal<>();

    private final ContextSnapshotFactory snapshots =
            ContextSnapshotFactory.builder().build();
    private final GraphQlIntegration guarded;
    private final GuardedMethods all;

    MutationInstrumentation(GraphQlIntegration guarded, GuardedMethods all) {
        this.guarded = guarded;
        this.all = all;
        all.whenInUse(() -> ContextRegistry.getInstance().registerThreadLocalAccessor(FIELD, CURRENT));
    }

    /** The field at the top of a mutation that this thread works for. */
    static @Nullable DataFetchingEnvironment currentField() {
        return CURRENT.get();
    }

    @Override
    public DataFetcher<?> instrumentDataFetcher(
            DataFetcher<?> fetcher,
            InstrumentationFieldFetchParameters parameters,
            @Nullable InstrumentationState state) {
        boolean mutation =
                parameters.getExecutionContext().getOperationDefinition().getOperation() == Operation.MUTATION
                        && parameters.getExecutionStepInfo().getPath().getLevel() == 1;
        return mutation && all.isInUse() ? field -> fetch(fetcher, field) : fetcher;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // GraphQL awaits a fetcher's future.
    private @Nullable Object fetch(DataFetcher<?> fetcher, DataFetchingEnvironment field) throws Exception {
        // Spring propagates only the request's context to its executor. A mutation's fields run in turn, so one key
        // will do.
        GraphQLContext context = field.getGraphQlContext().put(FIELD, field);
        // Spring restores thread-locals too, but clears them before it calls a method whose Principal comes from a
        // Mono.
        Callable<Object> fetching = snapshots.captureFrom(context).wrap(() -> fetcher.get(field));
        if (!EventLoops.isCurrent() || !wouldBlock(field)) {
            return fetching.call();
        }
        return Mono.fromCallable(fetching)
                .subscribeOn(Schedulers.boundedElastic())
                .flatMap(value ->
                        value instanceof CompletionStage<?> later ? Mono.fromCompletionStage(later) : Mono.just(value))
                .toFuture();
    }

    /** A guard blocks for the store if its method returns a plain value, and for a Principal that is not yet resolved. */
    private boolean wouldBlock(DataFetchingEnvironment field) {
        ReturnType.Style style = guarded.styleOf(field);
        return style == ReturnType.Style.VALUE
                || (style != null
                        && field.getGraphQlContext().get(CarriedCaller.class) instanceof CarriedCaller caller
                        && caller.request() != null
                        && caller.request().get() == null);
    }
}
