package dev.forge.idempotent.call;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.caller.Parent;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** How a call stands to the guarded call or message that made it, and how the calls inside it know it in turn. */
final class Lineage {

    final @Nullable Parent parent;

    /** Whether the call's key is its parent's own. A lock is meant to be shared, so it never is. */
    final boolean owned;

    final CallKey key;

    private final KeyFactory keys;
    private final Mode mode;
    private volatile @Nullable Boolean firstUse;

    Lineage(KeyFactory keys, @Nullable Parent parent, CallKey plain, Mode mode) {
        this.keys = keys;
        this.parent = parent;
        this.mode = mode;
        this.owned =
                parent != null && parent.ownsDerivedKeys() && plain.kind() == KeyKind.DERIVED && mode != Mode.EXCLUSIVE;
        this.key = parent != null && owned
                ? plain.withDigest(
                        parent.own(plain.digest(), keys::ofParent), parent.ownByBytes(plain.digest(), keys::ofParent))
                : plain;
    }

    /** Null unless the key is a parent's own, and that parent's identity can come again. */
    @Nullable
    Duration life() {
        return parent != null && owned ? parent.life() : null;
    }

    @Nullable
    Digest parentDigest() {
        return parent == null ? null : parent.digest(keys::ofParent);
    }

    /** Whether any attempt of this call's parent made the call that left the record. */
    boolean isOfParent(StoredRecord record) {
        Digest of = record.parent();
        if (of == null || parent == null) {
            return false;
        }
        Digest own = parent.digest(keys::ofParent);
        return of.high() == own.high() || of.low() == own.low() || of.equals(parent.former());
    }

    /** Whether this attempt of the parent had not used the key before this call. The first answer stands. */
    boolean isFirstUse() {
        if (parent == null || mode != Mode.REJECT) {
            return false;
        }
        if (firstUse == null) {
            firstUse = parent.isFirstUse(key.digest());
        }
        return firstUse;
    }

    /** This call, for the calls inside it. */
    Parent asParent(boolean namesOneOperation) {
        return parent(key.digest(), key.verbatim(), namesOneOperation || owned).lasting(life());
    }

    /**
     * The same for a change to a resource. Had the second "disable" the first one's identity, its service would be given
     * that one's result, and not run.
     *
     * @param latestOwner the request before it, which is the same in each of its attempts
     * @param life after which the resource's record has expired, and a "disable" has the first one's identity again
     */
    Parent asChange(long latestOwner, Duration life) {
        UnaryOperator<Digest> change = request -> keys.ofParent(List.of(request, latestOwner));
        Digest verbatim = key.verbatim();
        return parent(change.apply(key.digest()), verbatim == null ? null : change.apply(verbatim), true)
                .lasting(life);
    }

    /** Its identity is half of each digest, since a retry may have the same values or the same bytes. */
    private static Parent parent(Digest byValues, @Nullable Digest byBytes, boolean ownsDerivedKeys) {
        return byBytes == null
                ? new Parent(byValues, ownsDerivedKeys, null)
                : new Parent(new Digest(byValues.high(), byBytes.low()), ownsDerivedKeys, null)
                        .knownBy(byValues, byBytes);
    }
}
