package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.call.GuardedCall;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.call.Run;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.key.KeyParts;
import dev.forge.idempotent.key.KeyRule;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/**
 * One call as a released format saw it. This class has the layout of the digests that all of them share, and a subclass
 * says what its format put into them. Each digest is made when it is first asked for.
 */
abstract class ReleasedKey {

    /** What a call brings to its key, in any format. */
    record Inputs(Operation operation, KeyInputs values, EntryPoint entry, CallKey today) {}

    /** The key, and for a derived one that of its request's bytes. */
    record Digests(KeyKind kind, Digest key, @Nullable Digest verbatim) {}

    final Inputs call;
    final KeyRule rule;
    private final String application;
    private final Hasher hasher;
    private final SingletonSupplier<ReleasedCaller> caller = SingletonSupplier.of(this::callerInScope);
    private final SingletonSupplier<Optional<Digests>> digests = SingletonSupplier.of(() -> unlessRefused(this::make));

    ReleasedKey(Inputs call, String application, Hasher hasher) {
        this.call = call;
        this.rule = call.operation().rule();
        this.application = application;
        this.hasher = hasher;
    }

    /** Whether this format wrote the record. Its key for one caller can be another format's key for another. */
    abstract boolean wrote(StoredRecord record);

    /** The call has found a record of this format, as a step of the given run or of none. Returns what it means today. */
    StoredRecord found(StoredRecord record, @Nullable Run run) {
        return record;
    }

    /** Where this format kept the call, as a step of the given run or of none. */
    abstract List<Lookup> lookups(@Nullable Run run, int place);

    /** Whether the record of a step names this run as its parent. */
    abstract boolean isOfRun(StoredRecord record, Run run);

    abstract ReleasedCaller findCaller();

    abstract List<Object> tokenHolders();

    abstract Digest operation();

    /** What a client's key, a token and a derived key belong to. */
    abstract Digest route();

    abstract List<String> clientKeys();

    abstract @Nullable Object target();

    abstract @Nullable Object content();

    abstract @Nullable Object verbatim();

    abstract String derivedTag();

    abstract boolean comparesMessages();

    /** Empty if this format would have refused the call. */
    final Optional<Digests> digests() {
        return digests.obtain();
    }

    /** Whether a result that was encrypted for this key is the call's. */
    boolean includes(Digest key) {
        return digests()
                .filter(own -> key.equals(own.key()) || key.equals(own.verbatim()))
                .isPresent();
    }

    final ReleasedCaller caller() {
        return caller.obtain();
    }

    private ReleasedCaller callerInScope() {
        return rule.scope() == Scope.SHARED && rule.source() != KeySource.TOKEN ? ReleasedCaller.NOBODY : findCaller();
    }

    Digests make() {
        CallKey.PresentedToken token = call.today().token();
        if (token != null) {
            return new Digests(KeyKind.TOKEN, digest("TOKEN", caller().identity(), token.text()), null);
        }
        if (call.values().hasBusinessKey()) {
            if (call.today().kind() != KeyKind.BUSINESS) {
                // A tombstone, of which no key can be made.
                throw ClientKey.missing();
            }
            Object owner = rule.scope() == Scope.CALLER ? caller().identity() : null;
            return named(
                    KeyKind.BUSINESS,
                    operation(),
                    owner,
                    KeyParts.of(call.values().businessKey(), rule.label()));
        }
        String clientKey = rule.takesClientKey() ? ClientKey.parse(clientKeys()) : null;
        if (clientKey != null) {
            return named(KeyKind.CLIENT, route(), caller().identity(), clientKey);
        }
        if (rule.source() == KeySource.HEADER) {
            throw ClientKey.missing();
        }
        Object messageId = rule.takesClientKey() ? call.entry().messageId() : null;
        if (messageId != null) {
            return named(KeyKind.MESSAGE, operation(), null, messageId);
        }
        Object sent = rule.takesClientKey() ? verbatim() : null;
        return new Digests(
                KeyKind.DERIVED, derived(derivedTag(), content()), sent == null ? null : derived("VERBATIM", sent));
    }

    private Digests named(KeyKind kind, Digest operation, @Nullable Object owner, Object value) {
        return new Digests(kind, hasher.digest(operation, call.entry().group(), kind.name(), owner, value), null);
    }

    private Digest derived(String tag, @Nullable Object content) {
        ReleasedCaller who = caller();
        return hasher.digest(
                route(),
                call.entry().group(),
                tag,
                who.identity(),
                who.credentials(),
                who.address(),
                target(),
                content);
    }

    /** Empty if this format would have refused the call. */
    final Optional<Fingerprint> fingerprint() {
        return digests().flatMap(own -> unlessRefused(() -> fingerprint(own.kind())));
    }

    private Fingerprint fingerprint(KeyKind kind) {
        if (kind == KeyKind.DERIVED || (kind == KeyKind.MESSAGE && !comparesMessages())) {
            return Fingerprint.NONE;
        }
        Digest who = caller().isNobody() ? null : hasher.digest(caller().identity(), caller().proof());
        Digest arguments = null;
        Digest bytes = null;
        if (call.values().hasFingerprint() && call.values().hasOwnFingerprint()) {
            arguments = hasher.digest(null, call.values().ownFingerprint());
        } else if (call.values().hasFingerprint()) {
            Object target = kind == KeyKind.CLIENT || kind == KeyKind.TOKEN ? target() : null;
            Object sent = verbatim();
            arguments = hasher.digest(target, content());
            bytes = sent == null ? null : hasher.digest(target, sent);
        }
        return kind == KeyKind.TOKEN
                ? new Fingerprint(
                        who, hasher.digest(route(), arguments), bytes == null ? null : hasher.digest(route(), bytes))
                : new Fingerprint(who, arguments, bytes);
    }

    /** The same format's view of the call whose run this is; null for a message, or once that call's window has closed. */
    final @Nullable ReleasedKey ofCall(GuardedCall other) {
        return other.former() instanceof ReleasedKeys keys ? keys.inFormatOf(this) : null;
    }

    final Digest digest(String purpose, @Nullable Object first, @Nullable Object second) {
        return hasher.digest(application, purpose, first, second);
    }

    final Digest ofOperation(String name) {
        return hasher.digest(application, name);
    }

    final Digest ofParent(Object value) {
        return digest("parent", value, null);
    }

    private static <T> Optional<T> unlessRefused(Supplier<T> maker) {
        try {
            return Optional.of(maker.get());
        } catch (IdempotentException | Hasher.UnhashableException refusedThen) {
            return Optional.empty();
        }
    }
}
