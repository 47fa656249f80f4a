package dev.forge.idempotent.web.graphql;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.StoredRecord.Result;
import graphql.GraphQLContext;
import graphql.execution.DataFetcherResult;
import graphql.schema.DataFetchingEnvironment;
import graphql.schema.DataFetchingFieldSelectionSet;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.dataloader.DataLoader;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ResolvableType;
import org.springframework.util.CollectionUtils;

/** One field at the top of a mutation. */
public final class MutationEntry implements EntryPoint {

    private final GuardedMethod method;
    private final String coordinates;
    private final List<String> keyHeaders;
    private final DataFetchingEnvironment field;
    private final @Nullable StreamedList list;
    private final @Nullable CarriedCaller caller = CarriedCaller.current();
    private final @Nullable Request request = CarriedCaller.currentRequest();

    MutationEntry(
            GuardedMethod method,
            String coordinates,
            List<String> keyHeaders,
            DataFetchingEnvironment field,
            @Nullable StreamedList list) {
        this.list = list;
        this.keyHeaders = keyHeaders;
        this.method = method;
        this.coordinates = coordinates;
        this.field = field;
    }

    @Override
    public @Nullable Request request() {
        return request;
    }

    @Override
    public List<String> clientKeys() {
        return ClientKey.in(keyHeaders, this::headers);
    }

    @Override
    public @Nullable String token() {
        return ClientKey.token(headers(IdempotentTokenService.HEADER));
    }

    /** A WebSocket has the headers of its handshake, whose key would make all of its mutations one. */
    private List<String> headers(String name) {
        return request == null || !request.headers("Sec-WebSocket-Version").isEmpty()
                ? List.of()
                : request.headers(name);
    }

    @Override
    public String route() {
        return coordinates;
    }

    /** Two aliases of one field are two operations under one key. A business key and a lock mean the same under any. */
    @Override
    public @Nullable String group() {
        return method.hasBusinessKey() || method.annotation().mode() == Mode.EXCLUSIVE
                ? null
                : field.getField().getResultKey();
    }

    @Override
    public @Nullable Object content(@Nullable Object arguments) {
        return arguments instanceof List<?> several
                ? several.stream().map(this::counted).toList()
                : counted(arguments);
    }

    /** The environment and a {@code @ProjectedPayload} proxy count as the arguments that can be read through them. */
    private @Nullable Object counted(@Nullable Object argument) {
        if (argument instanceof DataFetchingEnvironment
                || (argument != null && Proxy.isProxyClass(argument.getClass()))) {
            return field.getArguments();
        }
        return argument instanceof GraphQLContext
                        || argument instanceof DataFetchingFieldSelectionSet
                        || argument instanceof DataLoader
                ? null
                : argument;
    }

    public GuardedMethod method() {
        return method;
    }

    /** A method that returns a future or a publisher may start on another thread, and call guarded services there. */
    @Override
    public @Nullable Object around(Invocation body) throws Throwable {
        CarriedCaller outer = CarriedCaller.swap(caller);
        try {
            Object value = body.run();
            return list != null && value instanceof Publisher<?> stream ? list.noting(stream) : value;
        } finally {
            CarriedCaller.swap(outer);
        }
    }

    @Override
    public boolean isFailure(@Nullable Object value) {
        return value instanceof DataFetcherResult<?> result && result.hasErrors() && result.getData() == null;
    }

    @Override
    public @Nullable Object unwrapped(@Nullable Object value) {
        return value instanceof DataFetcherResult<?> result ? result.getData() : value;
    }

    /** The wrapper cannot be stored, so its data is, provided that it holds nothing else. */
    @Override
    public CompletableFuture<?> returned(Completion completion, @Nullable Object value) {
        if (list != null && completion.wantsResult()) {
            List<Object> items = list.whole();
            return completion.succeed(items == null ? Result.NONE : completion.encode(items, listType()));
        }
        if (!isWrapped()
                || !completion.wantsResult()
                || !(value instanceof DataFetcherResult<?> result)
                || completion.isFailure(value)) {
            return completion.endWith(value);
        }
        boolean bare = !result.hasErrors()
                && result.getLocalContext() == null
                && CollectionUtils.isEmpty(result.getExtensions());
        return completion.succeed(
                bare
                        ? completion.encode(result.getData(), dataType())
                        : completion.notStored(new IllegalArgumentException(
                                "its DataFetcherResult has errors, extensions or a local context beside its data")));
    }

    @Override
    public @Nullable Object replay(Call call, Result result) {
        if (list != null) {
            if (!(call.decode(result, listType()) instanceof List<?> items)) {
                throw call.refusal(ErrorCode.RESULT_UNAVAILABLE);
            }
            list.replay(items);
            return null;
        }
        return isWrapped()
                ? DataFetcherResult.newResult()
                        .data(call.decode(result, dataType()))
                        .build()
                : call.decode(result);
    }

    private Type listType() {
        return ResolvableType.forClassWithGenerics(List.class, ResolvableType.forType(method.resultType()))
                .getType();
    }

    private boolean isWrapped() {
        return ResolvableType.forType(method.resultType()).toClass() == DataFetcherResult.class;
    }

    private Type dataType() {
        return method.resultType() instanceof ParameterizedType wrapper
                ? wrapper.getActualTypeArguments()[0]
                : Object.class;
    }

    @Override
    public Locale locale() {
        return Objects.requireNonNullElseGet(field.getLocale(), EntryPoint.super::locale);
    }
}
