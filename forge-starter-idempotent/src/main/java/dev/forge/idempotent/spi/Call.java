package dev.forge.idempotent.spi;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** One call of a guarded method, once its key has been made. If it wins that key, a {@link Completion} ends it. */
public interface Call {

    Digest digest();

    /** The method's name, for error messages. */
    String label();

    /** Whether it runs whatever its key holds. A {@link Batch} then never decides on a replay or a refusal. */
    boolean isDryRun();

    /** The record that this call leaves if it succeeds with the given result. */
    StoredRecord recordOf(Result result);

    /**
     * What becomes of this call, given a record that its key has.
     *
     * @param heldHere whether that record's call is this thread's own, which has yet to let go of the key
     */
    Decision judge(StoredRecord record, boolean heldHere);

    /** Answers a replay or a refusal through the entry point, and counts it. */
    @Nullable
    Object answer(Decision decision);

    /** The value in a stored result, or throws {@code result_unavailable}. */
    @Nullable
    Object decode(Result result);

    /** The same for a result that was encoded as another type than the method's. */
    @Nullable
    Object decode(Result result, Type type);

    /** Logs why a stored result cannot be used, and gives {@code result_unavailable}. */
    IdempotentException unreadable(Throwable why);

    /**
     * What the caller gets for a failure of the method. A {@code duplicate} from inside would tell it that this call was
     * done before, when it has stopped part-way.
     */
    Throwable forCaller(Throwable failure);

    /** An exception in this caller's language. */
    IdempotentException refusal(ErrorCode error);
}
