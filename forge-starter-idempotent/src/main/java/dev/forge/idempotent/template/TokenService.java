package dev.forge.idempotent.template;

import dev.forge.idempotent.CallerDetails;
import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.call.CallFactory;
import dev.forge.idempotent.call.GuardedCall;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.call.refusal.Reference;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.token.StoredTokens;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Tokens for the current caller. */
public final class TokenService implements IdempotentTokenService {

    private static final String CONSUME = "IdempotentTokenService.consume";

    private final StoredTokens tokens;
    private final CallFactory calls;
    private final GlobalSwitch globalSwitch;
    private final Operation consume;

    public TokenService(StoredTokens tokens, CallFactory calls, GlobalSwitch globalSwitch) {
        this.tokens = tokens;
        this.calls = calls;
        this.globalSwitch = globalSwitch;
        this.consume = new Operation(
                CONSUME,
                calls.keys().rule(CONSUME, CONSUME, KeySource.TOKEN, Scope.AUTO, false),
                Mode.REJECT,
                tokens.policy(),
                true,
                Void.class,
                null,
                List.of(),
                "",
                false);
    }

    @Override
    public String issue() {
        return calls.engine().await(issueTo(calls.keys().holder(null)));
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
        if (!globalSwitch.needsStore()) {
            return CompletableFuture.completedFuture(token);
        }
        return tokens.record(token, globalSwitch.isDryRun()).thenApply(stored -> {
            if (!stored) {
                throw ErrorCode.STORE_UNAVAILABLE
                        .exception("No token can be issued now. Try again later.")
                        .withReference(Reference.keyless(StoredTokens.OPERATION, ErrorCode.STORE_UNAVAILABLE)
                                .toString());
            }
            return token;
        });
    }

    @Override
    public void consume(String token) {
        if (globalSwitch.isOn(CONSUME)) {
            GuardedCall call = calls.begin(
                    consume, new KeyInputs.Given(token, null), EntryPoint.PLAIN, globalSwitch.isDryRun(CONSUME));
            Invocation.unchecked(() -> call.run(EngineTemplate.watched(() -> null)));
        }
    }

    @Override
    public Duration lifetime() {
        return tokens.policy().expire();
    }
}
