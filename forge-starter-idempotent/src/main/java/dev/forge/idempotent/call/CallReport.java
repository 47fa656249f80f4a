package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.call.refusal.ErrorMessages;
import dev.forge.idempotent.call.refusal.Reference;
import dev.forge.idempotent.engine.GroupAttempt;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What is told of one call: its outcome to the observers, and a refusal to its caller. */
final class CallReport {

    final Observer observer;

    private final GuardedCall call;
    private final CallFactory.Beginning beginning;

    /** The call's request for its keys. */
    volatile @Nullable GroupAttempt attempt;

    /** The other call's record that it has met. */
    volatile @Nullable StoredRecord met;

    /** The id of the ledger's row that it has met, if an earlier release wrote that. */
    volatile @Nullable Digest formerRow;

    /** For how long it has asked to be remembered. */
    volatile @Nullable Duration expire;

    CallReport(GuardedCall call, CallFactory.Beginning beginning) {
        this.call = call;
        this.beginning = beginning;
        this.observer = call.calls.observer().forCall();
    }

    IdempotentException refusal(ErrorCode error) {
        ErrorMessages messages = call.calls.messages();
        Locale locale = beginning.locale();
        // Its sender has not said that it is a repeat, and may be placing a second order.
        boolean guessed =
                error == ErrorCode.DUPLICATE && call.key.kind() == KeyKind.DERIVED && call.entry.route() != null;
        return referenced(
                guessed && call.operation.message().isEmpty()
                        ? messages.equalRequest(call.policy().expire(), locale)
                        : messages.of(error, call.operation.message(), locale));
    }

    IdempotentException referenced(IdempotentException refusal) {
        return refusal.withReference(reference(refusal.error()));
    }

    /** The method has run, to this outcome. */
    void ran(String outcome) {
        observer.called(call.operation.name(), key(), outcome);
        if (beginning.keyParts() != null) {
            KeyLog.ran(call, outcome, beginning.keyParts());
        }
    }

    /** The call was refused with this error, or else replayed. */
    void stopped(@Nullable ErrorCode error) {
        if (error == null && beginning.onReplay() != null) {
            beginning.onReplay().run();
        }
        Observer.Stop stop = stop(error, null);
        observer.called(stop.operation(), stop.key(), stop.outcome());
        observer.stopped(stop);
    }

    Observer.Stop stop(@Nullable ErrorCode error, @Nullable String cause) {
        return new Observer.Stop(
                call.operation.name(),
                call.key.kind() == KeyKind.NONE ? null : key(),
                error == null ? Observer.REPLAYED : error.code(),
                reference(error),
                call.entry.route(),
                error == ErrorCode.CONFLICT ? difference() : cause);
    }

    Duration expire() {
        Duration asked = expire;
        return asked != null ? asked : call.policy().expire();
    }

    private Digest key() {
        GroupAttempt asked = attempt;
        return asked == null ? call.digest() : asked.foundUnder();
    }

    private String reference(@Nullable ErrorCode error) {
        List<Digest> keys = call.key.kind() == KeyKind.NONE ? List.of() : keys();
        return new Reference(Reference.idOf(call.operation.name()), error, call.key.kind(), expire(), keys).toString();
    }

    private List<Digest> keys() {
        List<Digest> keys = new ArrayList<>(2);
        keys.add(key());
        GroupAttempt asked = attempt;
        StoredRecord record = met;
        if (asked != null && record != null && !asked.taken().isEmpty()) {
            // A record names the other keys of its own call, which are forgotten with it.
            Fingerprint own = record.fingerprint();
            List<@Nullable Digest> named = Arrays.asList(own.caller(), own.arguments(), own.verbatim());
            asked.taken().stream().filter(key -> !named.contains(key)).forEach(keys::add);
        }
        Digest row = formerRow;
        if (row != null) {
            keys.add(row);
        }
        return keys.size() == 1 ? keys : keys.stream().distinct().toList();
    }

    /** What a conflict is about. */
    private @Nullable String difference() {
        StoredRecord record = met;
        if (record == null) {
            return null;
        }
        Fingerprint own = call.key.fingerprint();
        if (new Fingerprint(null, own.arguments(), own.verbatim()).matches(record.fingerprint())) {
            return "the caller differed";
        }
        return new Fingerprint(own.caller(), null).matches(record.fingerprint())
                ? "the arguments differed"
                : "the caller and the arguments differed";
    }
}
