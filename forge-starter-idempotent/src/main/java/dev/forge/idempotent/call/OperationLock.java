package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Claim;
import dev.forge.idempotent.engine.ClaimRequest;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.support.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The second claim of a call that {@link EntryPoint#runsAlone runs alone}. Only the winner of the call's key asks for it:
 * a duplicate that held it for a moment could make the next real call skip.
 */
final class OperationLock {

    private final GuardedCall call;
    private volatile @Nullable Claim held;

    OperationLock(GuardedCall call) {
        this.call = call;
    }

    /** The call's claim if the lock is won too. Otherwise its key is given back. */
    CompletableFuture<ClaimResult> after(CompletableFuture<ClaimResult> claimed, Policy policy) {
        Digest key = call.calls.keys().digest("lock", call.operation.rule().operation(), call.entry.group());
        ClaimRequest request =
                new ClaimRequest(call.operation.name(), key, Fingerprint.NONE, null, Mode.EXCLUSIVE, policy);
        return claimed.thenCompose(result -> result instanceof Claim own ? take(request, own) : claimed);
    }

    private CompletableFuture<ClaimResult> take(ClaimRequest request, Claim own) {
        CompletableFuture<ClaimResult> answer = call.calls
                .engine()
                .claim(request)
                .thenApply(result -> {
                    if (result instanceof Claim lock) {
                        held = lock;
                        return own;
                    }
                    return result instanceof ClaimResult.Refused
                            ? result
                            : new ClaimResult.Refused(ErrorCode.IN_PROGRESS);
                });
        return answer.handle((result, failure) -> result instanceof Claim)
                .thenCompose(won -> won ? answer : own.release().thenCompose(released -> answer));
    }

    List<Claim> with(List<Claim> claims) {
        return Stream.concat(claims.stream(), Stream.ofNullable(held)).toList();
    }

    CompletableFuture<?> release() {
        Claim lock = held;
        return lock == null ? Futures.NOW : lock.release();
    }
}
