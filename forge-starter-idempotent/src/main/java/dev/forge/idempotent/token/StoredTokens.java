package dev.forge.idempotent.token;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.key.CallKey.PresentedToken;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.support.Futures;
import java.time.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Issues tokens and checks them. Spending one is an ordinary claim on another key, so a failed call gives it back.
 *
 * <p>A token is {@code random.expiry.seal}. A record in the store proves that we issued it, so a store that has lost
 * its records refuses the tokens from before. The seal binds the rest to the caller, so a foreign, expired or mistyped token
 * is refused even in an outage. It holds no secret and proves nothing else.
 */
public final class StoredTokens {

    public static final String OPERATION = "token";
    private static final Pattern FORMAT = Pattern.compile("([\\w-]{22}\\.([0-9a-z]{1,12}))\\.([\\w-]{22})");

    /** Instances' clocks differ, and a spent token must not outlive the record of its use on any of them. */
    private static final Duration CLOCK_SKEW = Duration.ofMinutes(1);

    private static final Duration MAX_LIFE = Duration.ofDays(3650);

    private final KeyFactory keys;
    private final Engine engine;
    private final Policy policy;
    private final Clock clock;

    /** The policy's {@code expire} is a token's lifetime. */
    public StoredTokens(KeyFactory keys, Engine engine, Policy policy, Clock clock) {
        this.keys = keys;
        this.engine = engine;
        this.policy = policy;
        this.clock = clock;
    }

    public Policy policy() {
        return policy;
    }

    public String mint(Object caller) {
        UUID random = UUID.randomUUID();
        String body = new Digest(random.getMostSignificantBits(), random.getLeastSignificantBits()) + "."
                + Long.toString(clock.millis() + policy.expire().toMillis(), Character.MAX_RADIX);
        return body + "." + seal(body, caller);
    }

    /**
     * Records a token as issued, and tells whether it could. In an outage the engine keeps the record and stores it
     * afterwards, unless tokens fail closed.
     */
    public CompletableFuture<Boolean> record(String token, boolean dryRun) {
        return engine.permit(OPERATION, issued(token), dryRun ? policy.lenient() : policy);
    }

    /** Asks in one round trip whether the token was issued and whether it is spent. */
    public CompletableFuture<ClaimResult> spend(
            PresentedToken token, Policy own, Function<Policy, CompletableFuture<ClaimResult>> claim) {
        Duration life = lifeOf(token);
        if (life == null) {
            return CompletableFuture.completedFuture(new ClaimResult.Refused(ErrorCode.TOKEN_INVALID));
        }

        // A spent token must be remembered for as long as it would be valid, or it could be spent again. That time
        // is the same for all, so what is left of it tells when the token was spent.
        Duration memory =
                Collections.max(List.of(life, own.expire(), policy.expire().plus(CLOCK_SKEW)));
        CompletableFuture<ClaimResult> claimed = claim.apply(own.withExpire(memory));
        return check(token, life, own.failClosed(), claimed)
                .thenCompose(fault -> fault.isEmpty()
                        ? claimed
                        : claimed.handle((result, failure) -> result)
                                .thenCompose(result -> refuse(claimed, result, fault.get())));
    }

    /** A token whose use is on record gets a duplicate's answer, also if the store has lost the proof that it was issued. */
    private static CompletableFuture<ClaimResult> refuse(
            CompletableFuture<ClaimResult> claimed, @Nullable ClaimResult result, ErrorCode fault) {
        if (result instanceof ClaimResult.Found) {
            return claimed;
        }
        ErrorCode error = result instanceof ClaimResult.Waiting ? ErrorCode.IN_PROGRESS : fault;
        return KeyGroup.giveBack(claimed).thenApply(freed -> new ClaimResult.Refused(error));
    }

    /** For how long the use of a token must be remembered; null if its own text shows that it is not valid. */
    private @Nullable Duration lifeOf(PresentedToken token) {
        Matcher parts = FORMAT.matcher(token.text());
        if (!parts.matches()
                || token.holders().stream().noneMatch(holder -> parts.group(3).equals(seal(parts.group(1), holder)))) {
            return null;
        }
        long left = Long.parseLong(parts.group(2), Character.MAX_RADIX) - clock.millis();
        // Anybody can make a seal, with any time in it.
        return left <= 0
                ? null
                : Duration.ofMillis(Math.min(left, MAX_LIFE.toMillis())).plus(CLOCK_SKEW);
    }

    /** Why the store does not bear the token out, if it does not. */
    private CompletableFuture<Optional<ErrorCode>> check(
            PresentedToken token, Duration life, boolean failClosed, CompletableFuture<?> claimed) {
        return engine.isPermitted(issued(token.text()), claimed).handle((issued, failure) -> {
            boolean outage = failure != null && Futures.cause(failure) instanceof StoreUnavailableException;
            if (outage && failClosed) {
                return Optional.of(ErrorCode.STORE_UNAVAILABLE);
            }
            boolean valid = outage
                    ? life.compareTo(policy.expire().plus(CLOCK_SKEW.multipliedBy(2))) <= 0
                    : failure == null && issued;
            return valid ? Optional.empty() : Optional.of(ErrorCode.TOKEN_INVALID);
        });
    }

    private String seal(String body, Object caller) {
        return keys.digest("seal", body, caller).toString();
    }

    private Digest issued(String token) {
        return keys.digest("issued", token, null);
    }
}
