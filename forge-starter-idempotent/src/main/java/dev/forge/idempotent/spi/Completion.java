package dev.forge.idempotent.spi;

import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A call that holds its key. It ends as done, failed or unknown, from any thread, and the first ending counts. Each
 * ending gives a future that never fails, for the caller to wait on. After a failure it ends when the key is free
 * again. After a success it has usually ended already, since the record gets to the store without the caller.
 */
public abstract class Completion extends IdempotentContext {

    /** The guarded call that is running on this thread. */
    public static @Nullable Completion innermost() {
        return (Completion) current();
    }

    /** Makes a call this thread's current one. Whoever does so must also put the previous one back. */
    public static void setInnermost(@Nullable Completion call) {
        swap(call);
    }

    /** Runs code with the given call as the current one, on a thread that its work has moved to. */
    public static @Nullable Object asCurrent(@Nullable Completion call, Invocation body) throws Throwable {
        IdempotentContext outer = swap(call);
        try {
            return body.run();
        } finally {
            swap(outer);
        }
    }

    public abstract Call call();

    /** Runs the body as this thread's current call, and ends nothing. */
    public abstract @Nullable Object invoke(Invocation body) throws Throwable;

    /** What the method returned was only the promise of work to come. */
    public abstract void goesOn();

    /** Null unless the ledger had the call, so that the method did not run. */
    public abstract @Nullable Decision ledgerDecision();

    /** The method has returned this value. Its entry point ends the call, now or later. */
    public abstract CompletableFuture<?> returned(@Nullable Object value);

    /** What the caller gets for the method's value: that value, unless the ledger has refused the call. */
    public abstract @Nullable Object answer(@Nullable Object value);

    /** Whether {@code unless}, the entry point or the value itself says that the call has failed. */
    public abstract boolean isFailure(@Nullable Object value);

    /** Whether any duplicate can be given the result. */
    public abstract boolean wantsResult();

    /** The value as it is stored, or no result if it cannot be. */
    public abstract Result encode(@Nullable Object value);

    /** The same for a value of another type than the method's. */
    public abstract Result encode(@Nullable Object value, Type type);

    /** The same for a value that is only one of the things that could be stored, so that no warning is due. */
    public abstract Result tryToEncode(@Nullable Object value, Type type);

    /** Logs why there is no result for duplicates, and gives none. */
    public abstract Result notStored(Throwable why);

    /** Ends the call by its value: failed if {@link #isFailure}, else done. */
    public abstract CompletableFuture<?> endWith(@Nullable Object value);

    /** Ends the call by an exception, which need not mean that the method failed. */
    public abstract CompletableFuture<?> threw(Throwable failure);

    /** The call is done, provided that the transaction which it ran in commits. */
    public abstract CompletableFuture<?> succeed(Result result);

    /**
     * The call is done, provided that the stage ends well too. The result is asked for then. While the stage is open
     * there is nothing to wait for here: whoever ends it waits.
     */
    public abstract CompletableFuture<?> deferUntil(Stage stage, Supplier<Result> result);

    /** The call has failed, so its key is freed, unless its transaction commits what a retry would write again. */
    public abstract CompletableFuture<?> fail();

    /** The call may have had its effect, so its key stays taken. */
    public abstract CompletableFuture<?> keep();
}
