package dev.forge.idempotent.aop;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.call.CallFactory;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Makes keys outside a guarded call: for the actuator endpoint's look-ups, and for the token endpoint's rate limit. */
public record KeyLookup(CallFactory calls, Supplier<GuardRegistry> guards) {

    /**
     * The caller whose key is sought.
     *
     * @param name the principal's, or what the application's resolver makes of the caller
     * @param idHeaders those that name its tenant or its user, by their names in lower case
     */
    public record NamedCaller(@Nullable String name, Map<String, List<String>> idHeaders) implements Request {

        @Override
        public @Nullable Principal principal() {
            return name == null ? null : () -> name;
        }

        @Override
        public List<String> headers(String header) {
            return idHeaders.getOrDefault(header, List.of());
        }

        @Override
        public @Nullable Object target() {
            return null;
        }

        /** It must not be mixed up with the operator, whose thread this is. */
        Caller caller() {
            return name == null && idHeaders.isEmpty()
                    ? Caller.NOBODY
                    : new CallerFinder(null, () -> null, List.copyOf(idHeaders.keySet()), List.of()).of(this);
        }
    }

    /**
     * A key under which the record can be.
     *
     * @param expire zero where the operation does not tell
     */
    public record Candidate(Lookup lookup, KeyKind kind, Duration expire) {}

    private record Asked(
            @Nullable String group,
            @Nullable String route,
            List<String> clientKeys,
            @Nullable String token) implements EntryPoint {}

    /** A call with no business key, whose arguments do not matter. */
    private record NoInputs() implements KeyInputs {
        @Override
        public boolean hasBusinessKey() {
            return false;
        }

        @Override
        public @Nullable Object businessKey() {
            return null;
        }

        @Override
        public @Nullable Object arguments() {
            return null;
        }

        @Override
        public boolean hasFingerprint() {
            return false;
        }

        @Override
        public boolean hasOwnFingerprint() {
            return false;
        }

        @Override
        public @Nullable Object ownFingerprint() {
            return null;
        }
    }

    /**
     * Where the record of a business key, a client's key or a token can be. The first is one that a call claims.
     *
     * @param group a listener's group or queue, or a GraphQL field's alias, where that is part of the key
     * @throws IllegalArgumentException if there is none, with the cause
     */
    public List<Candidate> find(String operation, Object key, @Nullable String group, NamedCaller named) {
        List<MethodGuard> methods = guards.get().named(operation);
        Caller caller = named.caller();
        Assert.isTrue(
                !caller.isNobody()
                        || methods.stream()
                                .noneMatch(method -> method.annotation().scope() == Scope.CALLER),
                "This operation's keys hold their caller. Give its name as caller.");
        try {
            List<Candidate> found = new ArrayList<>();
            for (MethodGuard method : methods) {
                found.addAll(ofMethod(
                        method,
                        key,
                        group,
                        method.annotation().scope() == Scope.SHARED
                                        && method.annotation().source() != KeySource.TOKEN
                                ? Caller.NOBODY
                                : caller));
            }
            // The template can be given any name, also that of a method.
            Duration longest = methods.stream()
                    .map(method -> method.policy().expire())
                    .max(Comparator.naturalOrder())
                    .orElse(Policy.MAX);
            for (Scope scope : caller.isNobody() ? List.of(Scope.SHARED) : List.of(Scope.CALLER, Scope.SHARED)) {
                Operation byName = calls.operation(
                        IdempotentOptions.named(operation).withScope(scope).withExpire(longest), Void.class);
                found.addAll(candidates(
                        byName,
                        new KeyInputs.Given(key, null),
                        new Asked(group, null, List.of(), null),
                        scope == Scope.SHARED ? Caller.NOBODY : caller,
                        false));
            }
            return found;
        } catch (IdempotentException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private List<Candidate> ofMethod(MethodGuard method, Object key, @Nullable String group, Caller caller) {
        if (method.hasBusinessKey()) {
            return candidates(
                    method.operation,
                    new KeyInputs.Given(key, null),
                    new Asked(group, null, List.of(), null),
                    caller,
                    true);
        }
        if (!(key instanceof String sent) || !method.operation.rule().takesClientKey()) {
            return List.of();
        }
        return Stream.concat(
                        method.routes().map(route -> new Asked(group, route, List.of(sent), sent)),
                        Stream.of(new Asked(group, null, List.of(sent), sent)))
                .flatMap(entry -> candidates(method.operation, new NoInputs(), entry, caller, true).stream())
                .toList();
    }

    private List<Candidate> candidates(
            Operation operation, KeyInputs inputs, Asked entry, Caller caller, boolean declared) {
        CallKey key = calls.keys().of(operation.rule(), inputs, entry, null, caller);
        Duration expire = declared ? expireOf(operation, key.kind()) : Duration.ZERO;
        return calls.keysOf(operation, inputs, entry, key).stream()
                .map(lookup -> new Candidate(lookup, key.kind(), expire))
                .toList();
    }

    /** A business key may be a message's, which has a default of its own. */
    private Duration expireOf(Operation operation, KeyKind kind) {
        if (kind == KeyKind.TOKEN) {
            return Duration.ZERO;
        }
        Duration usual = calls.defaults().expire(kind, false);
        boolean certain =
                kind == KeyKind.CLIENT || usual.equals(calls.defaults().messageExpire());
        return operation.ownExpire() ? operation.policy().expire() : certain ? usual : Duration.ZERO;
    }

    /**
     * Stands for a request's caller in a limit on its rate. No header counts, since a client can send any that it likes. A
     * user is counted at each address, because every tenant may have an "admin".
     */
    public Digest ofCaller(Request request) {
        KeyFactory keys = calls.keys();
        return keys.digest("rate", CallerFinder.userIn(keys.identity(request)), request.address());
    }
}
