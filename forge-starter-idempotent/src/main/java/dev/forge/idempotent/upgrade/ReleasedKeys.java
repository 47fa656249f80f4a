package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.call.FormerKeys;
import dev.forge.idempotent.call.Run;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One call in each of the released formats.
 *
 * @param formats the newest first
 * @param mayBeInStore false once only the ledger can hold a record of theirs
 */
record ReleasedKeys(
        List<ReleasedKey> formats,
        CallKey today,
        ReleasedFormats source,
        boolean mayBeInStore,
        @Nullable Run run,
        int place)
        implements FormerKeys {

    /** A row's owner is its format's mark alone. Release 0.2 also left placeholders, whose owners are random. */
    private static final long NUMBER_OF_OWNER = (1L << 44) - 1;

    @Override
    public FormerKeys asStep(Run run, int place) {
        return new ReleasedKeys(formats, today, source, mayBeInStore, run, place);
    }

    @Override
    public List<Lookup> inStore() {
        return mayBeInStore ? lookups() : List.of();
    }

    @Override
    public List<Lookup> inLedger(Duration retention, BooleanSupplier tableIsNew) {
        return !source.mayBeInLedger(retention, tableIsNew)
                ? List.of()
                : lookups().stream()
                        .map(each -> new Lookup(
                                each.key(), each.isOfCall().and(row -> (row.owner() & NUMBER_OF_OWNER) == 0)))
                        .toList();
    }

    /** Those that the call does not claim anyway. A step claims none of its derived keys. */
    private List<Lookup> lookups() {
        List<Digest> claimed = run == null || today.kind() != KeyKind.DERIVED ? today.digests() : List.of();
        List<Lookup> all = new ArrayList<>(2);
        for (ReleasedKey format : formats) {
            for (Lookup each : format.lookups(run, place)) {
                if (!claimed.contains(each.key())) {
                    all.add(each);
                }
            }
        }
        return all;
    }

    @Override
    public StoredRecord translate(StoredRecord found) {
        StoredRecord record =
                formatOf(found).map(format -> format.found(found, run)).orElse(found);
        Fingerprint stored = record.fingerprint();
        Fingerprint now = today.fingerprint();
        Fingerprint then = today.kind() == KeyKind.DERIVED || now.matches(stored)
                ? null
                : formatOf(record).flatMap(ReleasedKey::fingerprint).orElse(null);
        if (then == null) {
            return record;
        }
        boolean sameBytes = stored.verbatim() != null && stored.verbatim().equals(then.verbatim());
        Fingerprint translated = new Fingerprint(
                Objects.equals(stored.caller(), then.caller()) ? now.caller() : stored.caller(),
                sameBytes || Objects.equals(stored.arguments(), then.arguments())
                        ? now.arguments()
                        : stored.arguments(),
                stored.verbatim());
        return new StoredRecord(record.state(), record.owner(), translated, record.parent(), record.result());
    }

    @Override
    public boolean isOfEarlierAttempt(StoredRecord record) {
        Run own = run;
        return own != null
                && formatOf(record)
                        .filter(format -> format.isOfRun(record, own))
                        .isPresent();
    }

    @Override
    public boolean includes(Digest key) {
        return formats.stream().anyMatch(format -> format.includes(key));
    }

    @Override
    public List<Object> tokenHolders() {
        return formats.stream()
                .flatMap(format -> format.tokenHolders().stream())
                .toList();
    }

    private Optional<ReleasedKey> formatOf(StoredRecord record) {
        return formats.stream().filter(format -> format.wrote(record)).findFirst();
    }

    @Nullable
    ReleasedKey inFormatOf(ReleasedKey other) {
        return formats.stream().filter(other.getClass()::isInstance).findFirst().orElse(null);
    }
}
