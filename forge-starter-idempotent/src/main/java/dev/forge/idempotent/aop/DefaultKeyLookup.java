package dev.forge.idempotent.aop;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.key.KeyRule;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Request;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Makes digests as a call would. */
public record DefaultKeyLookup(KeyFactory keys, Supplier<GuardRegistry> guards) implements Digest.Lookup {

    private record InGroup(@Nullable String group) implements EntryPoint {}

    @Override
    public Digest ofBusinessKey(String operation, Object key, @Nullable String group) {
        List<KeyRule> declared = guards.get().operations().stream()
                .filter(each -> each.name().equals(operation))
                .map(Operation::rule)
                .toList();
        Assert.isTrue(
                declared.stream().noneMatch(each -> each.scope() == Scope.CALLER || each.source() != KeySource.AUTO),
                "This operation's keys hold their caller. Look one up by its digest, from the log.");
        KeyRule rule = keys.ruleByName(operation, "the operation", Scope.SHARED);
        try {
            return keys.of(rule, new KeyInputs.Given(key, null), new InGroup(group))
                    .digest();
        } catch (IdempotentException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    /**
     * No header counts, since a client can send any that it likes. A user is counted at each address, because every
     * tenant may have an "admin".
     */
    @Override
    public Digest ofCaller(Request request) {
        return keys.digest("rate", CallerFinder.userIn(keys.identity(request)), request.address());
    }
}
