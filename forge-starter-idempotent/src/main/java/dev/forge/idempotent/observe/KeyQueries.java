package dev.forge.idempotent.observe;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.aop.KeyLookup;
import dev.forge.idempotent.aop.KeyLookup.Candidate;
import dev.forge.idempotent.call.Ledger;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.call.refusal.Reference;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.Assert;

/** Answers an operator's questions about a call. It tells a record's state and never its result. */
record KeyQueries(KeyLookup keys, Engine engine, TemplateNames names, ObjectProvider<Ledger> ledger, Clock clock) {

    /** Looks up what the sender of a call knows it by. */
    Map<String, Object> find(String operation, Object key, @Nullable String group, KeyLookup.NamedCaller caller) {
        List<Candidate> candidates = keys.find(operation, key, group, caller);
        List<Candidate> taken =
                candidates.stream().filter(each -> isTaken(each.lookup())).toList();
        Candidate first = (taken.isEmpty() ? candidates : taken).get(0);
        List<Digest> digests = (taken.isEmpty() ? List.of(first) : taken)
                .stream().map(each -> each.lookup().key()).distinct().toList();
        Reference reference = new Reference(Reference.idOf(operation), null, first.kind(), first.expire(), digests);
        Map<String, Object> found = describe(reference);
        // A misspelt name finds nothing, which must not pass for a call that never ran.
        found.put("operationKnown", found.containsKey("operation"));
        found.put("reference", reference.toString());
        return found;
    }

    Map<String, Object> describe(Reference reference) {
        Map<String, Object> found = describe(reference.keys(), reference.expire());
        names.find(reference.operation()).ifPresent(name -> found.put("operation", name));
        found.compute("kind", (name, none) -> reference.kind() == null ? null : lowerCase(reference.kind()));
        found.compute(
                "refusedAs",
                (name, none) ->
                        reference.error() == null ? null : reference.error().code());
        return found;
    }

    /** The first of these keys that is taken. A record has no time in it, but it lives for {@code expire} from its call's end. */
    Map<String, Object> describe(List<Digest> digests, Duration expire) {
        Map<String, Object> found = new TreeMap<>(Map.of("state", digests.isEmpty() ? "no_key" : "free"));
        for (Digest key : digests) {
            found.putIfAbsent("digest", key.toString());
            try {
                Optional<StoredRecord> record = Futures.await(engine.find(key));
                if (record.isEmpty()) {
                    continue;
                }
                found.put("state", lowerCase(record.get().state()));
                found.put("resultStored", record.get().result().kind() != StoredRecord.Result.Kind.NONE);
            } catch (IdempotentException.OutcomeUnknown unreadable) {
                found.put("state", "unknown");
            }
            found.put("digest", key.toString());
            // The engine can know a record that the store cannot be asked about.
            Futures.await(engine.timeToLive(key).exceptionally(outage -> Optional.empty()))
                    .ifPresent(left -> {
                        Instant expiry = clock.instant().plus(left).truncatedTo(ChronoUnit.MILLIS);
                        found.put("expiresAt", expiry.toString());
                        if (left.compareTo(expire) <= 0) {
                            found.put("endedAt", expiry.minus(expire).toString());
                        }
                    });
            break;
        }
        return found;
    }

    /** Frees the keys of a call that has ended. */
    Map<String, Object> forget(List<Digest> digests, boolean inLedger) {
        Map<String, Object> done = new TreeMap<>();
        digests.stream().findFirst().ifPresent(key -> done.put("digest", key.toString()));
        Assert.isTrue(
                !inLedger || keys.guards().get().operations().stream().anyMatch(Operation::ledger),
                "No method of this application has ledger = true.");
        boolean rows = false;
        boolean records = false;
        for (Digest key : digests) {
            // The row goes first, or a retry between the two would put the record back from it.
            boolean row = inLedger
                    && !"running".equals(describe(List.of(key), Duration.ZERO).get("state"))
                    && ledger.getObject().forget(key);
            boolean record = Futures.await(KeyGroup.forget(engine, key));
            if (row || record) {
                LogFactory.getLog(IdempotentEndpoint.class)
                        .warn("Key " + key + " was forgotten by the actuator endpoint"
                                + (row ? ", with its row in the ledger" : ""));
            }
            rows |= row;
            records |= record;
        }
        done.put("forgotten", rows || records);
        if (inLedger) {
            done.put("ledgerRowDeleted", rows);
        }
        return done;
    }

    private boolean isTaken(Lookup key) {
        try {
            return Futures.await(key.find(engine)).isPresent();
        } catch (IdempotentException.OutcomeUnknown unreadable) {
            return true;
        }
    }

    private static String lowerCase(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
