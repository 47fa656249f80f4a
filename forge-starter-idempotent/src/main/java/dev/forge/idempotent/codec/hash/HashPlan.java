package dev.forge.idempotent.codec.hash;

import dev.forge.idempotent.codec.value.ClassLayout;
import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Member;
import dev.forge.idempotent.codec.value.Member.Role;
import dev.forge.idempotent.codec.value.Output;
import dev.forge.idempotent.codec.value.Scalar;
import dev.forge.idempotent.codec.value.Types;
import dev.forge.idempotent.spi.ValueView.Content;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one class are hashed, decided once.
 *
 * @param flat whether they hold no other values, and so cannot be part of a cycle
 */
record HashPlan(@Nullable Function<Object, @Nullable Object> view, boolean flat, BiConsumer<HashWalk, Object> body) {

    /**
     * A field that counts, with its name already encoded. It is left out of the hash while it has its initial value, so
     * that a deploy may add a field without changing keys. Null and an empty list are never both left out, because a
     * PATCH with null tags keeps them and one with an empty list clears them.
     *
     * @param zero the value of a primitive that is left out
     * @param startsEmpty whether the empty collection is left out, and not null
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Counted(byte[] label, Member member, @Nullable Object zero, boolean startsEmpty) {

        static Counted of(Member member, boolean literal) {
            if (member.role() == Role.UNCLEAR && !literal) {
                throw new CodecException("a library's field " + member.name() + " may be a cache or may be data");
            }
            byte[] label = new Output(Integer.MAX_VALUE).text(member.name()).toArray();
            return literal
                    ? new Counted(label, member, null, false)
                    : new Counted(label, member, member.zero(), member.role() == Role.STARTS_EMPTY);
        }
    }

    static HashPlan of(
            Class<?> type,
            @Nullable Function<Object, @Nullable Object> view,
            Predicate<Member> counts,
            boolean literal) {
        if (type == BigDecimal.class) {
            return new HashPlan(view, true, (walk, value) -> walk.decimal((BigDecimal) value));
        }
        Scalar<?> scalar = Scalar.of(type);
        if (scalar != null) {
            return new HashPlan(view, true, (walk, value) -> walk.scalar(scalar, value));
        }
        if (Enum.class.isAssignableFrom(type)) {
            // A constant with a body has an anonymous class, numbered by its position.
            long id = Types.id((type.isEnum() ? type : type.getSuperclass()).getName());
            return new HashPlan(view, true, (walk, value) -> walk.constant(id, (Enum<?>) value));
        }
        try {
            return new HashPlan(view, false, composite(type, counts, literal));
        } catch (CodecException refusal) {
            // Not thrown yet, because the view may stand in for every value.
            String reason = String.valueOf(refusal.getMessage());
            return new HashPlan(view, true, (walk, value) -> {
                throw new CodecException(reason);
            });
        }
    }

    private static BiConsumer<HashWalk, Object> composite(Class<?> type, Predicate<Member> counts, boolean literal) {
        if (type == StandIn.class) {
            return (walk, value) -> walk.standIn((StandIn) value);
        }
        if (type == Content.class) {
            return (walk, value) -> walk.content((Content) value);
        }
        long id = Types.id(type.getName());
        if (type.isArray()) {
            return (walk, value) -> walk.array(id, value);
        }
        Counted[] counted = ClassLayout.of(type).members().stream()
                .filter(counts)
                .map(member -> Counted.of(member, literal))
                .toArray(Counted[]::new);
        BiConsumer<HashWalk, Object> object = (walk, value) -> walk.object(id, counted, value);
        if (!Types.isContainer(type)) {
            return object;
        }
        BiConsumer<HashWalk, Object> elements = elements(type);
        return Types.isStock(type)
                ? elements
                : (walk, value) -> {
                    walk.extended();
                    object.accept(walk, value);
                    elements.accept(walk, value);
                };
    }

    private static BiConsumer<HashWalk, Object> elements(Class<?> type) {
        if (Map.class.isAssignableFrom(type)) {
            return (walk, value) -> walk.map((Map<?, ?>) value);
        }
        return Set.class.isAssignableFrom(type)
                ? (walk, value) -> walk.set((Set<?>) value)
                : (walk, value) -> walk.list((Collection<?>) value);
    }
}
