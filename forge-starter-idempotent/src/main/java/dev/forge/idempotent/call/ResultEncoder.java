package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.ResultCodec;
import dev.forge.idempotent.codec.BinaryResultCodec;
import dev.forge.idempotent.codec.ResultCipher;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.Expression;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Judges, stores and restores what methods return. */
public final class ResultEncoder {

    private static final Log log = LogFactory.getLog(ResultEncoder.class);
    /** Clients choose the names of headers, which tell faults apart. */
    private static final int MAX_WARNINGS = 1000;

    private static final int LARGE_BYTES = 8 * 1024;
    private static final long MAX_ON_THEIR_WAY = 2 * 1024 * 1024;

    private final AtomicLong onTheirWay = new AtomicLong();

    private final ResultCodec codec;
    private final ResultCipher cipher;
    private final int maxBytes;
    private final Defaults defaults;
    private final Set<String> warned = ConcurrentHashMap.newKeySet();

    public ResultEncoder(ResultCodec codec, ResultCipher cipher, int maxBytes, Defaults defaults) {
        this.codec = codec;
        this.cipher = cipher;
        this.maxBytes = maxBytes;
        this.defaults = defaults;
    }

    /** The most that a stored result may take. */
    public int maxBytes() {
        return maxBytes;
    }

    public boolean encrypts() {
        return cipher.seals();
    }

    /** Null if some value of the type can be stored, or if the codec is the application's and so cannot be asked. */
    public @Nullable String whyNeverStored(Type type) {
        return codec instanceof BinaryResultCodec binary ? binary.whyNeverStored(type) : null;
    }

    boolean hasUnless(Operation operation) {
        return operation.unless() != null || defaults.unless() != null;
    }

    /** The property's expression serves every method, so it is asked about what a {@code ResponseEntity} holds too. */
    @SuppressWarnings("ReferenceEquality") // The question is whether anything was unwrapped.
    boolean isFailure(Operation operation, @Nullable Object value, @Nullable Object unwrapped) {
        Expression own = operation.unless();
        Expression unless = own != null ? own : defaults.unless();
        if (unless == null || (own == null && value == null)) {
            return false;
        }
        Throwable fault = null;
        boolean tested = false;
        for (Object result : own == null && unwrapped != value && unwrapped != null
                ? Arrays.asList(unwrapped, value)
                : Collections.singletonList(value)) {
            try {
                if (Boolean.TRUE.equals(unless.evaluate(new Object[] {result}))) {
                    return true;
                }
                tested = true;
            } catch (Throwable e) {
                fault = e;
            }
        }
        if (!tested && fault != null) {
            warn(operation, "could not be tested with unless, so it counts as a success", fault);
        }
        return false;
    }

    /** Throws if the value cannot be stored. */
    Result encode(GuardedCall call, @Nullable Object value, Type type) {
        if (value == null) {
            return Result.NULL;
        }
        byte[] bytes = codec.encode(value, type);
        if (bytes.length > maxBytes) {
            throw new IllegalArgumentException("it is over idempotent.max-result-size, " + maxBytes + " bytes");
        }
        CallKey key = call.key;
        Digest leastExact = key.digests().get(0);
        byte[] sealed = cipher.seal(bytes, key.digest(), leastExact.equals(key.digest()) ? null : leastExact);
        return new Result(
                Result.Kind.VALUE,
                key.caller()
                        .evidence()
                        .before(sealed, call.lineage.sharedBy(false).isGuessable()));
    }

    /** The value, or throws {@code result_unavailable}. */
    @Nullable
    Object decode(GuardedCall call, Result result, Type type) {
        boolean primitive = type instanceof Class<?> plain && plain.isPrimitive();
        if (type == void.class || type == Void.class || (result.kind() == Result.Kind.NULL && !primitive)) {
            return null;
        }
        if (result.kind() != Result.Kind.VALUE) {
            throw call.refusal(ErrorCode.RESULT_UNAVAILABLE);
        }
        try {
            return codec.decode(cipher.open(result.bytes(), call::hasKey), type);
        } catch (RuntimeException e) {
            throw call.unreadable(e);
        }
    }

    /**
     * What a success must wait for although its record needs no confirmation. Callers that never waited could make large
     * results faster than the link carries them, and the store would have to give those up.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // A settlement never fails.
    CompletableFuture<?> throttle(Result result, CompletableFuture<?> settled) {
        int bytes = result.bytes().length;
        if (bytes < LARGE_BYTES) {
            return Futures.NOW;
        }
        boolean crowded = onTheirWay.addAndGet(bytes) > MAX_ON_THEIR_WAY;
        settled.thenRun(() -> onTheirWay.addAndGet(-bytes));
        return crowded ? settled : Futures.NOW;
    }

    /** Warns once for each operation and kind of fault, and after that at debug level. */
    void warn(Operation operation, String what, Throwable why) {
        warnOnce(
                operation.name() + what,
                "A result of " + operation.rule().label() + " " + what + ": " + why.getMessage());
    }

    /** Says why a call was not given a stored result; see {@link Judge#doubt}. */
    void warnOfStranger(Operation operation, String doubt) {
        warnOnce(
                operation.name() + doubt,
                "A call of " + operation.rule().label() + " was refused a result that may be another user's: " + doubt
                        + ", or set scope = Scope.SHARED if any caller may have it.");
    }

    private void warnOnce(String fault, String line) {
        if (warned.size() < MAX_WARNINGS && warned.add(fault)) {
            log.warn(line);
        } else {
            log.debug(line);
        }
    }
}
