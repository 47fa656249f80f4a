package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.call.Run;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.web.HandlerEntry;
import dev.forge.idempotent.web.RequestView;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Version 2 of the stored format, of release 0.2. Most calls have the same key today. A step's derived key belonged to its
 * parent's key and not to one run of it, and a PUT or DELETE was kept as the latest change to its resource. An
 * operation's name did not belong to the base package, and a login in an unlisted header was in no derived key.
 */
final class Version2 extends ReleasedKey {

    static final int MARK = 0x5EC0D;

    private final KeyFactory keys;
    private final ReleasedCallers callers;

    /** The keys that the call had as a step that its parent owned. */
    private volatile @Nullable Digests owned;

    /** The owner of the resource's record, which was part of what a PUT's steps knew it by. */
    private volatile long latestChange;

    /**
     * What steps knew their parent by.
     *
     * @param owns whether their derived keys were its own, as they were unless its key was a plain derived one
     * @param items those of a batch
     */
    private record Outer(
            Digest identity,
            Digest byValues,
            @Nullable Digest byBytes,
            boolean owns,
            @Nullable List<?> items) {

        static Outer of(Digest byValues, @Nullable Digest byBytes, boolean owns, @Nullable List<?> items) {
            Digest halves = byBytes == null ? byValues : new Digest(byValues.high(), byBytes.low());
            return new Outer(halves, byValues, byBytes, owns, items);
        }
    }

    Version2(Inputs call, KeyFactory keys, Hasher hasher, ReleasedCallers callers) {
        super(call, keys.application(), hasher);
        this.keys = keys;
        this.callers = callers;
    }

    @Override
    boolean wrote(StoredRecord record) {
        return record.mark() == MARK;
    }

    /** A large argument takes long to hash, so that is not done again for a key that cannot differ. */
    @Override
    Digests make() {
        CallKey today = call.today();
        boolean same = today.kind() == KeyKind.DERIVED
                && !call.values().hasBusinessKey()
                && !keys.hasher().hasMetDescribedField()
                && operation().equals(rule.operation())
                && Objects.equals(caller().identity(), today.caller().identity())
                && Objects.equals(caller().credentials(), today.caller().proof())
                && Objects.equals(caller().address(), today.caller().address());
        return same ? new Digests(KeyKind.DERIVED, today.digest(), today.verbatim()) : super.make();
    }

    @Override
    List<Lookup> lookups(@Nullable Run run, int place) {
        Digests own = digests().orElse(null);
        if (own == null) {
            return List.of();
        }
        if (run == null || own.kind() != KeyKind.DERIVED) {
            List<Lookup> all = under(own, this::wrote);
            Lookup resource = ofResource(own);
            if (resource != null) {
                all.add(resource);
            }
            return all;
        }
        Outer outer = outer(run);
        if (outer == null || (place > 0 && outer.items() == null)) {
            return List.of();
        }
        if (!outer.owns()) {
            return under(own, record -> wrote(record) && isOfRun(record, run));
        }
        Digest byValues = outer.items() == null
                ? ofParent(List.of(outer.byValues(), own.key()))
                : ofParent(List.of(ofParent(List.of(outer.identity(), outer.items())), own.key(), place + 1));
        Digest byBytes = outer.byBytes() == null ? null : ofParent(List.of(outer.byBytes(), own.key()));
        Digests asStep = new Digests(KeyKind.DERIVED, byValues, byBytes);
        owned = asStep;
        return under(asStep, this::wrote);
    }

    private static List<Lookup> under(Digests keys, Predicate<StoredRecord> isOfCall) {
        List<Lookup> all = new ArrayList<>(3);
        all.add(new Lookup(keys.key(), isOfCall));
        if (keys.verbatim() != null) {
            all.add(new Lookup(keys.verbatim(), isOfCall));
        }
        return all;
    }

    /** Such a request kept its own key for a second alone. Its resource's record named it after that. */
    private @Nullable Lookup ofResource(Digests own) {
        if (!isChange(own) || !(call.today().request() instanceof RequestView request)) {
            return null;
        }
        ReleasedCaller who = caller();
        Digest key =
                digest("resource", Arrays.asList(who.identity(), who.credentials(), who.address()), request.segments());
        return new Lookup(key, latest -> {
            latestChange = latest.owner();
            return new Fingerprint(null, own.key(), own.verbatim()).matches(latest.fingerprint());
        });
    }

    private boolean isChange(Digests own) {
        return own.kind() == KeyKind.DERIVED
                && call.operation().mode() != Mode.EXCLUSIVE
                && !call.operation().ownExpire()
                && call.entry() instanceof HandlerEntry handler
                && List.of("PUT", "DELETE").contains(handler.request().method());
    }

    private @Nullable Outer outer(Run run) {
        if (run.origin() instanceof Run.OfMessage of) {
            return Outer.of(
                    ofParent(of.message().identity()), null, true, of.message().items());
        }
        Run.OfCalls of = (Run.OfCalls) run.origin();
        if (!(ofCall(of.calls().get(0)) instanceof Version2 parent)
                || parent.call.operation().mode() == Mode.EXCLUSIVE) {
            return null;
        }
        if (of.batch()) {
            List<Digest> items = of.calls().stream()
                    .flatMap(item -> Stream.ofNullable(ofCall(item)))
                    .flatMap(item -> item.digests().stream())
                    .map(Digests::key)
                    .toList();
            return Outer.of(parent.operation(), null, true, items);
        }
        return parent.digests().map(parent::asOuter).orElse(null);
    }

    private Outer asOuter(Digests plain) {
        Digests own = Objects.requireNonNullElse(owned, plain);
        if (!isChange(plain)) {
            return Outer.of(own.key(), own.verbatim(), owned != null || plain.kind() != KeyKind.DERIVED, null);
        }
        Digest byBytes = own.verbatim() == null ? null : ofParent(List.of(own.verbatim(), latestChange));
        return Outer.of(ofParent(List.of(own.key(), latestChange)), byBytes, true, null);
    }

    @Override
    boolean isOfRun(StoredRecord record, Run run) {
        Digest named = record.parent();
        Outer outer = named == null ? null : outer(run);
        return named != null
                && outer != null
                && (named.high() == outer.identity().high()
                        || named.low() == outer.identity().low());
    }

    @Override
    boolean includes(Digest key) {
        Digests asStep = owned;
        return super.includes(key) || (asStep != null && (key.equals(asStep.key()) || key.equals(asStep.verbatim())));
    }

    @Override
    ReleasedCaller findCaller() {
        return callers.inVersion2(call.today().caller(), call.today().request());
    }

    @Override
    List<Object> tokenHolders() {
        return callers.holders(caller(), call.today().request());
    }

    @Override
    Digest operation() {
        return ofOperation(rule.name());
    }

    @Override
    Digest route() {
        String route = rule.named() ? null : call.entry().route();
        return route == null ? operation() : digest("route", route, keys.basePackage());
    }

    @Override
    List<String> clientKeys() {
        return call.entry().clientKeys();
    }

    @Override
    @Nullable
    Object target() {
        Request request = call.today().request();
        return request == null ? null : request.target();
    }

    @Override
    @Nullable
    Object content() {
        return call.entry().content(call.values().arguments());
    }

    @Override
    @Nullable
    Object verbatim() {
        return call.entry().verbatim();
    }

    @Override
    String derivedTag() {
        return "DERIVED 2";
    }

    @Override
    boolean comparesMessages() {
        return !call.entry().isMessageIdUnique();
    }
}
