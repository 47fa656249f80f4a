package dev.forge.idempotent.key;

import dev.forge.idempotent.CallerDetails;
import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.codec.hash.Hasher.UnhashableException;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes keys and fingerprints. What goes into each digest, and in which order, is part of the stored format. */
public final class KeyFactory {

    /** A route holds the HTTP method, which a client can choose. */
    private static final int MAX_ROUTES = 10_000;

    private final String application;
    private final @Nullable String basePackage;
    private final Hasher hasher;
    private final CallerFinder callers;
    private final List<Request.Source> requests;
    private final Map<String, String> signatures = new ConcurrentHashMap<>();
    private final Map<String, Digest> routes = new ConcurrentHashMap<>();

    /** @param basePackage of an application with no name, whose {@code POST /orders} or "pay" must not meet another's */
    public KeyFactory(
            String application,
            @Nullable String basePackage,
            Hasher hasher,
            CallerFinder callers,
            List<Request.Source> requests) {
        this.application = application;
        this.basePackage = basePackage;
        this.hasher = hasher;
        this.callers = callers;
        this.requests = requests;
    }

    public String application() {
        return application;
    }

    public @Nullable String basePackage() {
        return basePackage;
    }

    public Hasher hasher() {
        return hasher;
    }

    Digest operation(String name) {
        // The signature of one of the application's own methods holds the package already.
        return basePackage == null || name.startsWith(basePackage + ".")
                ? hasher.digest(application, name)
                : hasher.digest(application, name, basePackage);
    }

    /** The rule of a method that has no name of its own, and is shown by its signature. */
    public KeyRule unnamed(KeyRule rule, String signature, String lastingSignature) {
        signatures.put(signature, lastingSignature);
        return rule.unnamed(lastingSignature, operation(lastingSignature));
    }

    /** For a business key that is given with an operation's name, which may be the signature that a method is shown by. */
    public KeyRule ruleByName(String name, String label, Scope scope) {
        KeyRule rule = rule(name, label, KeySource.AUTO, scope, false);
        String lasting = signatures.get(name);
        return lasting == null ? rule : rule.unnamed(lasting, operation(lasting));
    }

    public KeyRule rule(String name, String label, KeySource source, Scope scope, boolean takesClientKey) {
        return new KeyRule(label, name, operation(name), true, source, scope, takesClientKey);
    }

    public CallKey of(KeyRule rule, KeyInputs inputs, EntryPoint entry) {
        Request request = entry.request() != null ? entry.request() : currentRequest();
        // A token belongs to the caller that it was issued to, also under Scope.SHARED.
        Caller caller =
                rule.scope() == Scope.SHARED && rule.source() != KeySource.TOKEN ? Caller.NOBODY : callers.of(request);
        return of(rule, inputs, entry, request, caller);
    }

    /** The key that such a call has when the given caller makes it. */
    public CallKey of(KeyRule rule, KeyInputs inputs, EntryPoint entry, @Nullable Request request, Caller caller) {
        try {
            return new Making(rule, inputs, entry, request, caller).key();
        } catch (UnhashableException e) {
            IdempotentException refusal =
                    ErrorCode.KEY_INVALID.exception("No key can be made for " + rule.label() + ": " + e.getMessage());
            throw e.isAboutSize() ? refusal : SetUpFault.mark(refusal);
        }
    }

    /** What a token is bound to, for this request's caller or the current one. */
    public Object holder(@Nullable CallerDetails given) {
        CallerDetails request = given != null ? given : currentRequest();
        return callers.holders(callers.of(request), request).get(0);
    }

    /** The identity of this request's caller, or of the current one. */
    public @Nullable Object identity(@Nullable CallerDetails request) {
        return callers.of(request != null ? request : currentRequest()).identity();
    }

    /** A digest that includes the application's name, so that two applications on one Redis never share it. */
    public Digest digest(String purpose, @Nullable Object first, @Nullable Object second) {
        return hasher.digest(application, purpose, first, second);
    }

    /** Hashes a message's id into the id of its run, or a run's id and a derived key into the key of a step. */
    public Digest ofParent(Object value) {
        return digest("parent", value, null);
    }

    /** The request that this thread serves, or that was carried to it. */
    public @Nullable Request currentRequest() {
        for (Request.Source source : requests) {
            Request request = source.current();
            if (request != null) {
                return request;
            }
        }
        return null;
    }

    private Digest ofRoute(String route) {
        Digest digest = routes.get(route);
        if (digest == null) {
            digest = digest("route", route, basePackage);
            if (routes.size() < MAX_ROUTES) {
                routes.put(route, digest);
            }
        }
        return digest;
    }

    private final class Making {

        private final KeyRule rule;
        private final KeyInputs inputs;
        private final EntryPoint entry;
        private final @Nullable Request request;
        private final Caller caller;

        Making(KeyRule rule, KeyInputs inputs, EntryPoint entry, @Nullable Request request, Caller caller) {
            this.rule = rule;
            this.inputs = inputs;
            this.entry = entry;
            this.request = request;
            this.caller = caller;
        }

        CallKey key() {
            if (rule.source() == KeySource.TOKEN) {
                return token();
            }
            if (inputs.hasBusinessKey()) {
                try {
                    return business();
                } catch (RuntimeException noKey) {
                    if (!entry.isTombstone()) {
                        throw noKey;
                    }
                }
            }
            String clientKey = rule.takesClientKey() ? ClientKey.parse(entry.clientKeys()) : null;
            if (clientKey != null) {
                return keyOf(
                        KeyKind.CLIENT,
                        named(KeyKind.CLIENT, route(), caller.identity(), clientKey),
                        fingerprint(true));
            }
            if (rule.source() == KeySource.HEADER) {
                throw ClientKey.missing();
            }
            if (!rule.takesClientKey()) {
                return derived();
            }
            Object messageId = entry.messageId();
            if (messageId != null) {
                Fingerprint fingerprint = entry.isMessageIdUnique() ? asDelivered() : fingerprint(false);
                return keyOf(KeyKind.MESSAGE, named(KeyKind.MESSAGE, rule.operation(), null, messageId), fingerprint);
            }
            Object delivery = entry.delivery();
            return delivery == null
                    ? derived()
                    : keyOf(KeyKind.NONE, named(KeyKind.NONE, rule.operation(), null, delivery), Fingerprint.NONE);
        }

        private CallKey business() {
            Object owner = rule.scope() == Scope.CALLER ? caller.identity() : null;
            List<Object> parts = KeyParts.of(inputs.businessKey(), rule.label());
            return keyOf(KeyKind.BUSINESS, named(KeyKind.BUSINESS, rule.operation(), owner, parts), fingerprint(false));
        }

        /** A deploy can change what an event is read into, so only what the broker delivered is compared. */
        private Fingerprint asDelivered() {
            Object sent = entry.verbatim();
            return sent == null ? Fingerprint.NONE : new Fingerprint(null, hasher.digest(sent));
        }

        private CallKey derived() {
            Object target = target();
            Object content = entry.content(inputs.arguments());
            Digest key = derived("DERIVED 2", target, content);
            Object sent = rule.takesClientKey() ? entry.verbatim() : null;
            Object stateless = rule.takesClientKey() ? entry.withoutState() : null;
            Fingerprint all = sent == null && stateless == null
                    ? Fingerprint.NONE
                    : new Fingerprint(
                            stateless == null ? null : derived("WITHOUT STATE", target, stateless),
                            key,
                            sent == null ? null : derived("VERBATIM", target, sent));
            Supplier<Digest> alone = request == null
                    ? null
                    : () -> hasher.digest(route(), entry.group(), "STEP", caller.identity(), content);
            return new CallKey(KeyKind.DERIVED, key, all, caller.address() == null, caller, null, request, alone);
        }

        private Digest derived(String kind, @Nullable Object target, @Nullable Object content) {
            return hasher.digest(
                    route(), entry.group(), kind, caller.identity(), caller.proof(), caller.address(), target, content);
        }

        private Digest named(KeyKind kind, Digest operation, @Nullable Object owner, Object value) {
            return hasher.digest(operation, entry.group(), kind.name(), owner, value);
        }

        private CallKey keyOf(KeyKind kind, Digest key, Fingerprint fingerprint) {
            return new CallKey(kind, key, fingerprint, true, caller, null, request);
        }

        /** A deploy that renames a handler must not make its clients' retries run again. */
        private Digest route() {
            String route = rule.named() ? null : entry.route();
            return route == null ? rule.operation() : ofRoute(route);
        }

        private CallKey token() {
            Object sent = inputs.hasBusinessKey() ? inputs.businessKey() : entry.token();
            String token = sent == null ? "" : sent.toString().strip();
            if (token.isEmpty()) {
                throw ErrorCode.KEY_MISSING.exception("This call needs a one-time token. Send it "
                        + (inputs.hasBusinessKey()
                                ? "with the other arguments."
                                : "as " + IdempotentTokenService.HEADER + " or " + IdempotentTokenService.PARAMETER
                                        + "."));
            }
            Fingerprint asked = fingerprint(true);
            // One token has one key everywhere, so another operation must not be given this one's result.
            Fingerprint fingerprint = new Fingerprint(
                    asked.caller(),
                    hasher.digest(route(), asked.arguments()),
                    asked.verbatim() == null ? null : hasher.digest(route(), asked.verbatim()));
            Digest key = digest(KeyKind.TOKEN.name(), caller.identity(), token);
            return new CallKey(
                    KeyKind.TOKEN,
                    key,
                    fingerprint,
                    true,
                    caller,
                    new CallKey.PresentedToken(token, callers.holders(caller, request)),
                    request);
        }

        private Fingerprint fingerprint(boolean withTarget) {
            Digest who = caller.isNobody() ? null : hasher.digest(caller.identity(), caller.proof());
            if (!inputs.hasFingerprint()) {
                return new Fingerprint(who, null);
            }
            if (inputs.hasOwnFingerprint()) {
                return new Fingerprint(who, hasher.digest(null, inputs.ownFingerprint()));
            }
            Object target = withTarget ? target() : null;
            Digest arguments = hasher.digest(target, entry.content(inputs.arguments()));
            Object stateless = entry.withoutState();
            Object sent = stateless != null ? stateless : entry.verbatim();
            return new Fingerprint(who, arguments, sent == null ? null : hasher.digest(target, sent));
        }

        private @Nullable Object target() {
            return request == null ? null : request.target();
        }
    }
}
