package dev.forge.idempotent.engine;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Simulation.Bug;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A one-time token in a {@link Simulation}, issued and spent as {@code StoredTokens} does it under {@code FAIL}. */
@SuppressWarnings("FutureReturnValueIgnored")
final class SimulatedToken {

    private static final Policy POLICY = new Policy(Duration.ofHours(1), Duration.ofMillis(1800), Duration.ZERO, true);

    private final Digest issued;
    private final Digest spent;
    private boolean handedOut;

    int uses;

    SimulatedToken(int number) {
        issued = new Digest(1, number);
        spent = new Digest(2, number);
    }

    void issue(Engine engine, Bug bug) {
        CompletableFuture<Boolean> stored = bug != Bug.ISSUED_TOKEN_IS_WRITTEN_BACK
                ? engine.permit("token", issued, POLICY)
                : engine.claim(request(issued))
                        .thenApply(result -> result instanceof Claim claim && claim.complete(Result.NONE) != null);
        stored.thenAccept(done -> handedOut = done);
    }

    /** {@code used} runs once the store has confirmed the use. */
    void spend(Engine engine, Runnable used) {
        if (!handedOut) {
            return;
        }
        CompletableFuture<ClaimResult> claimed = engine.claim(request(spent));
        CompletableFuture<Boolean> permitted =
                engine.isPermitted(issued, claimed).exceptionally(outage -> false);

        permitted.thenAcceptBoth(claimed, (valid, result) -> {
            if (result instanceof Claim claim && !valid) {
                claim.release();
            } else if (result instanceof Claim claim) {
                claim.complete(Result.NONE).thenRun(() -> {
                    if (engine.backlog.ownedBy(claim.running.owner()) == null) {
                        uses++;
                        used.run();
                    }
                });
            }
        });
    }

    private static ClaimRequest request(Digest key) {
        return new ClaimRequest("token", key, Fingerprint.NONE, null, Mode.REJECT, POLICY);
    }
}
