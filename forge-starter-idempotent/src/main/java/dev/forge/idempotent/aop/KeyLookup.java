package dev.forge.idempotent.aop;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.call.CallFactory;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.Request;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Makes keys for what is no call: an operator's question, and a limit on a rate. */
public record KeyLookup(CallFactory calls, Supplier<GuardRegistry> guards) {

    private record InGroup(@Nullable String group) implements EntryPoint {}

    /**
     * The keys under which a business key's record can be. The first is the one that a call claims.
     *
     * @param group a listener's group or queue, where that is part of its operation
     * @throws IllegalArgumentException if there is none, with the cause
     */
    public List<Lookup> ofBusinessKey(String operation, Object key, @Nullable String group) {
        List<Operation> declared = guards.get().operations().stream()
                .filter(each -> each.name().equals(operation))
                .toList();
        Assert.isTrue(
                declared.stream()
                        .map(Operation::rule)
                        .noneMatch(each -> each.scope() == Scope.CALLER || each.source() != KeySource.AUTO),
                "This operation's keys hold their caller. Look one up by its digest, from the log.");
        Duration longest = declared.stream()
                .map(each -> each.policy().expire())
                .max(Comparator.naturalOrder())
                .orElse(Policy.MAX);
        IdempotentOptions options =
                IdempotentOptions.named(operation).withScope(Scope.SHARED).withExpire(longest);
        try {
            return calls.keysOf(
                    calls.operation(options, Void.class), new KeyInputs.Given(key, null), new InGroup(group));
        } catch (IdempotentException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    /**
     * Stands for a request's caller in a limit on its rate. No header counts, since a client can send any that it likes. A user is counted at each address, because every
     * tenant may have an "admin".
     */
    public Digest ofCaller(Request request) {
        KeyFactory keys = calls.keys();
        return keys.digest("rate", CallerFinder.userIn(keys.identity(request)), request.address());
    }
}
