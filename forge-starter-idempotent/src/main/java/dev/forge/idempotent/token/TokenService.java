package dev.forge.idempotent.token;

import dev.forge.idempotent.CallerDetails;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.call.Calls;
import dev.forge.idempotent.call.Entry;
import dev.forge.idempotent.call.GlobalSwitch;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.key.Inputs;
import dev.forge.idempotent.store.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Tokens for the current caller. */
public final class TokenService implements IdempotentTokenService {

    private static final String CONSUME = "IdempotentTokenService.consume";

    private final StoredTokens tokens;
    private final Calls calls;
    private final GlobalSwitch globalSwitch;
    private final Operation consume;

    public TokenService(StoredTokens tokens, Calls calls, GlobalSwitch globalSwitch) {
        this.tokens = tokens;
        this.calls = calls;
        this.globalSwitch = globalSwitch;
        this.consume = new Operation(
                CONSUME,
                calls.keys().rule(CONSUME, CONSUME, KeySource.TOKEN, Scope.AUTO, false),
                Mode.REJECT,
                tokens.terms(),
                Void.class,
                null,
                List.of(),
                "",
                false);
    }

    @Override
    public String issue() {
        return Futures.await(issueTo(calls.keys().holder(null)));
    }

    /** Random numbers are read from the operating system, which an event loop must not wait for. */
    @Override
    public CompletableFuture<String> issue(CallerDetails request) {
        Object caller = calls.keys().holder(request);
        return CompletableFuture.completedFuture(true)
                .thenComposeAsync(started -> issueTo(caller), calls.executor())
                .whenCompleteAsync((token, failure) -> {}, calls.executor());
    }

    private CompletableFuture<String> issueTo(Object caller) {
        String token = tokens.mint(caller);
        return globalSwitch.needsStore() ? tokens.record(token) : CompletableFuture.completedFuture(token);
    }

    @Override
    public void consume(String token) {
        if (globalSwitch.isOn()) {
            calls.begin(consume, new Inputs.Given(token, null), Entry.PLAIN).runUnchecked(() -> null);
        }
    }

    @Override
    public Duration lifetime() {
        return tokens.terms().expire();
    }
}
