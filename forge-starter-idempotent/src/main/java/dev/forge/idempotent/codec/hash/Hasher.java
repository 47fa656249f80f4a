package dev.forge.idempotent.codec.hash;

import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.ValueView;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Hashes the types and values that objects really hold, in the same way in every JVM. Thread-safe.
 */
public final class Hasher {

    private final ClassValue<HashPlan> plans;
    private final AtomicBoolean metDescribedField = new AtomicBoolean();

    /** Creates a hasher that asks these views, in order, before it uses its own rules for anything but a string. */
    public Hasher(List<ValueView> views) {
        this(views, FieldRule.DATA);
    }

    private Hasher(List<ValueView> views, FieldRule rule) {
        List<ValueView> all = new ArrayList<>(views);
        all.add(new JdkViews());
        all.addAll(LibraryViews.ALL);
        all.addAll(rule == FieldRule.LITERAL ? List.of() : MeaningViews.ALL);
        this.plans = plans(all, rule, metDescribedField);
    }

    /** A hasher that counts every field as it is, with zeros and caches, and knows the meaning of no library's types. */
    public static Hasher literal(List<ValueView> views) {
        return new Hasher(views, FieldRule.LITERAL);
    }

    /** A hasher that takes every field which only {@code hashCode} or {@code toString} computes for a cache, even a public one. */
    public static Hasher withoutDescribedFields(List<ValueView> views) {
        return new Hasher(views, FieldRule.NOT_DESCRIBED);
    }

    /** Whether it has met a class with a field that {@link #withoutDescribedFields} leaves out. Until then the two agree. */
    public boolean hasMetDescribedField() {
        return metDescribedField.get();
    }

    /**
     * Hashes a sequence of parts, in which a null keeps its place.
     *
     * @throws UnhashableException if a part holds something that is not data, or is nested too deeply
     */
    public Digest digest(@Nullable Object... parts) {
        try {
            return new HashWalk(plans).digest(parts);
        } catch (CodecException refusal) {
            throw new UnhashableException(
                    "Cannot hash "
                            + refusal.describe()
                            + ". Leave it out with @IdempotentIgnore, or name what identifies the call with"
                            + " the key and fingerprint attributes",
                    refusal.getCause(),
                    refusal.isAboutSize());
        }
    }

    static @Nullable Function<Object, @Nullable Object> firstView(List<ValueView> views, Class<?> type) {
        for (ValueView view : views) {
            Function<Object, @Nullable Object> function = view.of(type);
            if (function != null) {
                return function;
            }
        }
        return null;
    }

    private static ClassValue<HashPlan> plans(List<ValueView> views, FieldRule rule, AtomicBoolean metDescribedField) {
        return new ClassValue<>() {
            @Override
            protected HashPlan computeValue(Class<?> type) {
                return HashPlan.of(
                        type,
                        firstView(views, type),
                        member -> {
                            if (FieldRule.DATA.counts(member) && member.onlyDescribed()) {
                                metDescribedField.set(true);
                            }
                            return rule.counts(member);
                        },
                        rule == FieldRule.LITERAL);
            }
        };
    }

    /** A value cannot be hashed. The message names its path, its type and the remedy, never data. */
    public static final class UnhashableException extends RuntimeException {

        private static final long serialVersionUID = 1L;

        private final boolean aboutSize;

        UnhashableException(String message, @Nullable Throwable cause, boolean aboutSize) {
            super(message, cause);
            this.aboutSize = aboutSize;
        }

        /** Whether this one value is past a limit. If not, no value of its type can be hashed. */
        public boolean isAboutSize() {
            return aboutSize;
        }
    }
}
