package dev.forge.idempotent.caller;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Invocation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of a guarded call or a message, as the guarded calls inside it know it. If a listener charges and then
 * throws, its next attempt is given the charge's result, once. A second use within one attempt is an ordinary duplicate.
 */
public final class Parent {

    private static final ThreadLocal<@Nullable Parent> OF_THREAD = new ThreadLocal<>();

    private final Object identity;
    private final boolean ownsDerivedKeys;
    private final @Nullable List<?> items;
    private final Set<Digest> used = ConcurrentHashMap.newKeySet();
    private final Map<Digest, Integer> occurrences = new ConcurrentHashMap<>();
    private volatile @Nullable Duration life;
    private volatile @Nullable Digest former;
    private volatile @Nullable Digest digest;
    private volatile @Nullable Digest byValues;
    private volatile @Nullable Digest byBytes;
    private volatile @Nullable Digest ofItems;

    /**
     * @param identity a key, or a value to hash that is the same in each attempt
     * @param ownsDerivedKeys whether it names one operation, as a derived key does not
     * @param items what tells a batch's items apart. They are no part of its identity, since a batch that is delivered
     *     again can start at another item
     */
    public Parent(Object identity, boolean ownsDerivedKeys, @Nullable List<?> items) {
        this.identity = identity;
        this.ownsDerivedKeys = ownsDerivedKeys;
        this.items = items;
    }

    /** The message that this thread works for, which is the parent of its calls where no guarded call is running. */
    public static @Nullable Parent ofThread() {
        return OF_THREAD.get();
    }

    public static void setOfThread(@Nullable Parent parent) {
        OF_THREAD.set(parent);
    }

    public static @Nullable Object with(@Nullable Parent parent, Invocation body) throws Throwable {
        Parent outer = OF_THREAD.get();
        OF_THREAD.set(parent);
        try {
            return body.run();
        } finally {
            OF_THREAD.set(outer);
        }
    }

    /** What its children's records know it by. Most messages have no children, so it is hashed late. */
    public Digest digest(Function<Object, Digest> hash) {
        Digest known = digest;
        if (known == null) {
            known = identity instanceof Digest key ? key : hash.apply(identity);
            digest = known;
        }
        return known;
    }

    /** Says what its children's records knew it by in version 1 of the stored format. */
    public Parent formerly(@Nullable Digest key) {
        former = key;
        return this;
    }

    public @Nullable Digest former() {
        return former;
    }

    /** Says after how long another operation can have this identity. The keys that it owns must be gone by then. */
    public Parent lasting(@Nullable Duration time) {
        life = time;
        return this;
    }

    public @Nullable Duration life() {
        return life;
    }

    /** Says that its next attempt has the same values or the same bytes, and need not have both. */
    public Parent knownBy(Digest values, Digest bytes) {
        byValues = values;
        byBytes = bytes;
        return this;
    }

    public boolean ownsDerivedKeys() {
        return ownsDerivedKeys;
    }

    /**
     * A derived key made this parent's own. Otherwise two payments that each call {@code add("7", 10)} would share it,
     * and the second credit would be lost. In a batch, equal calls may be for different items, so each counts.
     */
    public Digest own(Digest derived, Function<Object, Digest> hash) {
        if (items == null) {
            return hash.apply(List.of(byValues != null ? byValues : digest(hash), derived));
        }
        if (ofItems == null) {
            ofItems = hash.apply(List.of(digest(hash), items));
        }
        return hash.apply(List.of(ofItems, derived, occurrences.merge(derived, 1, Integer::sum)));
    }

    /** The second key that its own call must claim, if it is {@link #knownBy known} in two ways. */
    public @Nullable Digest ownByBytes(Digest derived, Function<Object, Digest> hash) {
        Digest bytes = byBytes;
        return bytes == null ? null : hash.apply(List.of(bytes, derived));
    }

    public boolean isFirstUse(Digest child) {
        return used.add(child);
    }
}
