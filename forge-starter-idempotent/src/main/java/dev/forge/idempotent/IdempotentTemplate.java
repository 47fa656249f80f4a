package dev.forge.idempotent;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * What {@link Idempotent} does, for plain code. A key is a business key: one value, or a list of parts. It shares
 * records with annotated methods of the same name.
 */
public interface IdempotentTemplate {

    /**
     * Runs the callback once for this key.
     *
     * @param fingerprint what must match when the key returns, or null for nothing
     * @throws IdempotentException if the call is refused
     */
    <T extends @Nullable Object> T execute(
            IdempotentOptions options,
            Object key,
            @Nullable Object fingerprint,
            ParameterizedTypeReference<T> resultType,
            Supplier<T> callback);

    /** As the other {@code execute}, for a result type that is not generic. */
    default <T extends @Nullable Object> T execute(
            IdempotentOptions options,
            Object key,
            @Nullable Object fingerprint,
            Class<T> resultType,
            Supplier<T> callback) {
        return execute(options, key, fingerprint, ParameterizedTypeReference.<T>forType(resultType), callback);
    }

    /**
     * Claims all the items in one round trip, then runs the callback for each new one, in order. An item is its own
     * fingerprint, and none waits for a call that is running elsewhere. If the callback throws, the items before stay
     * done, the rest are free, and the exception is passed on.
     *
     * @return what became of each item, in the items' order
     */
    <I, T extends @Nullable Object> List<ItemResult<T>> executeEach(
            IdempotentOptions options,
            List<I> items,
            Function<I, ?> key,
            ParameterizedTypeReference<T> resultType,
            Function<I, T> callback);

    /** Looks a key up. Under {@link Scope#CALLER} it is the current caller's. */
    Optional<KeyState> find(IdempotentOptions options, Object key);

    /** Frees the key of a call that has ended, and tells whether there was one. A running call keeps its key. */
    boolean forget(IdempotentOptions options, Object key);

    /**
     * What became of one item.
     *
     * @param value the callback's result, fresh or replayed
     * @param executed whether the callback ran for it now
     * @param refusal why the item has no result
     */
    record ItemResult<T extends @Nullable Object>(
            @Nullable T value, boolean executed, @Nullable IdempotentException refusal) {}
}
