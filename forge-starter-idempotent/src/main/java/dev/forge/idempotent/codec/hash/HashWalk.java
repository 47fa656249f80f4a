package dev.forge.idempotent.codec.hash;

import dev.forge.idempotent.codec.value.ClassLayout;
import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Decimals;
import dev.forge.idempotent.codec.value.Output;
import dev.forge.idempotent.codec.value.Scalar;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.ValueView.Content;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * One run of the hasher. It writes values in a form that could be parsed back, so different values
 * give different bytes, and digests those bytes.
 *
 * <p>A value whose form is long is folded: replaced by its own digest, which is remembered. That
 * depends on content alone, so a shared object hashes like a copy of it, yet costs little when met
 * again. A reference to an enclosing object is written as the distance to it. The form of an object
 * on a cycle thus depends on where the cycle was entered, and is never remembered.
 */
final class HashWalk {

    private static final int NULL = 0;
    private static final int END = 1;
    private static final int OBJECT = 2;
    private static final int LIST = 3;
    private static final int SET = 4;
    private static final int MAP = 5;
    private static final int ARRAY = 6;
    private static final int CONSTANT = 7;
    private static final int DECIMAL = 8;
    private static final int EXTENDED = 9;
    private static final int STAND_IN = 10;
    private static final int CONTENT = 11;
    private static final int ENCLOSING = 12;
    private static final int FOLDED = 13;

    private static final int FOLD_ABOVE = 512;
    private static final int MAX_REWRITTEN = 16 << 20;
    private static final int NO_CYCLE = Integer.MAX_VALUE;

    private final ClassValue<HashPlan> plans;
    private final Output out = new Output(Integer.MAX_VALUE - 8);
    private final MessageDigest sha256 = Digest.sha256();

    /** Two entries a level: the enclosing object, and the value that its view gave. */
    private @Nullable Object[] enclosing = new Object[16];

    private int depth;

    /** The outermost level that the value being written refers back to. */
    private int cycleLevel = NO_CYCLE;

    private @Nullable IdentityHashMap<Object, Digest> folded;
    private @Nullable IdentityHashMap<Object, Object> onCycles;
    private long rewritten;
    private @Nullable Class<?> lastType;
    private @Nullable HashPlan lastPlan;

    HashWalk(ClassValue<HashPlan> plans) {
        this.plans = plans;
    }

    Digest digest(@Nullable Object[] parts) {
        for (Object part : parts) {
            try {
                value(part);
            } catch (CodecException refusal) {
                boolean named = part != null && !part.getClass().isArray() && !(part instanceof Collection);
                throw refusal.under(part != null && named ? part.getClass().getSimpleName() : "arguments");
            }
        }
        return digestFrom(0);
    }

    /** Writes a value, and returns whether it counts. */
    private boolean value(@Nullable Object value) {
        if (value == null) {
            out.tag(NULL);
            return false;
        }
        if (value instanceof String text && text.length() < FOLD_ABOVE / 4) {
            // The commonest value has no view and is too short to fold, so it needs no look-up.
            Scalar.writeText(out, text);
            return true;
        }
        // To look a number up would take longer than to write it.
        Digest known = folded == null || value instanceof Number ? null : folded.get(value);
        if (known != null) {
            write(FOLDED, known);
            return true;
        }
        try {
            return viewed(value);
        } catch (RuntimeException e) {
            throw CodecException.of(value.getClass(), e);
        }
    }

    private boolean viewed(Object original) {
        Object value = original;
        HashPlan plan = planOf(value.getClass());
        for (int views = 0; ; views++) {
            Function<Object, @Nullable Object> view = plan.view();
            Object standIn = view == null ? value : view.apply(value);
            if (standIn == null) {
                return value(null);
            }
            if (standIn == value) {
                break;
            }
            checkDepth(views, original);
            value = standIn;
            plan = planOf(value.getClass());
        }
        int start = out.size();
        boolean onCycle = false;
        if (plan.flat()) {
            plan.body().accept(this, value);
        } else {
            onCycle = nested(original, value, plan);
        }
        if (out.size() - start > FOLD_ABOVE) {
            fold(start, onCycle ? null : original);
        }
        return true;
    }

    /** The items of a collection are mostly of one class. */
    private HashPlan planOf(Class<?> type) {
        HashPlan plan = lastPlan;
        if (plan == null || type != lastType) {
            plan = plans.get(type);
            lastPlan = plan;
            lastType = type;
        }
        return plan;
    }

    /** Writes a value that holds others, and returns whether it is on a cycle. */
    private boolean nested(Object original, Object value, HashPlan plan) {
        for (int i = 2 * depth - 1; i >= 0; i--) {
            if (enclosing[i] == original || enclosing[i] == value) {
                out.tag(ENCLOSING).unsigned(depth - i / 2);
                cycleLevel = Math.min(cycleLevel, i / 2);
                return true;
            }
        }
        checkDepth(depth, original);
        if (2 * depth == enclosing.length) {
            enclosing = Arrays.copyOf(enclosing, 4 * depth);
        }
        enclosing[2 * depth] = original;
        enclosing[2 * depth + 1] = value;
        int start = out.size();
        int outerCycleLevel = cycleLevel;
        cycleLevel = NO_CYCLE;
        depth++;
        plan.body().accept(this, value);
        depth--;
        boolean onCycle = cycleLevel <= depth;
        cycleLevel = Math.min(cycleLevel, outerCycleLevel);
        if (onCycle) {
            limitRewriting(original, out.size() - start);
        }
        return onCycle;
    }

    private static void checkDepth(int levels, Object value) {
        if (levels == ClassLayout.MAX_DEPTH) {
            throw CodecException.tooLarge(
                    value.getClass().getTypeName() + " is nested more than " + levels + " levels deep");
        }
    }

    /** Objects that all refer to each other have exponentially many paths between them. */
    private void limitRewriting(Object value, int length) {
        if (onCycles == null) {
            onCycles = new IdentityHashMap<>();
        }
        rewritten += onCycles.put(value, value) == null ? 0 : length;
        if (rewritten > MAX_REWRITTEN) {
            throw CodecException.tooLarge(value.getClass().getTypeName() + " is part of too many cycles");
        }
    }

    private void fold(int start, @Nullable Object rememberFor) {
        Digest digest = digestFrom(start);
        out.truncate(start);
        write(FOLDED, digest);
        if (rememberFor != null) {
            if (folded == null) {
                folded = new IdentityHashMap<>();
            }
            folded.put(rememberFor, digest);
        }
    }

    private Digest digestFrom(int start) {
        sha256.update(out.from(start));
        return Digest.finish(sha256);
    }

    private void write(int tag, Digest digest) {
        out.tag(tag).fixed(digest.high(), 8).fixed(digest.low(), 8);
    }

    void scalar(Scalar<?> scalar, Object value) {
        scalar.write(out, value);
    }

    void constant(long type, Enum<?> constant) {
        out.tag(CONSTANT).fixed(type, 8).text(constant.name());
    }

    /** Drops the zeros itself, because {@code stripTrailingZeros} takes quadratic time. */
    void decimal(BigDecimal value) {
        out.tag(DECIMAL);
        long exponent = -(long) value.scale();
        if (value.signum() == 0) {
            out.text("").signed(0);
        } else if (Decimals.fitsALong(value)) {
            long digits = Decimals.unscaled(value);
            for (; digits % 10 == 0; digits /= 10) {
                exponent++;
            }
            out.digits(digits).signed(exponent);
        } else {
            String digits = value.unscaledValue().toString();
            String kept = StringUtils.trimTrailingCharacter(digits, '0');
            out.text(kept).signed(exponent + digits.length() - kept.length());
        }
    }

    void standIn(StandIn standIn) {
        out.tag(STAND_IN).text(standIn.label());
        value(standIn.value());
    }

    void content(Content content) {
        try (InputStream in = content.source().getInputStream()) {
            in.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), sha256));
        } catch (IOException e) {
            throw CodecException.of(content.source().getClass(), e);
        }
        write(CONTENT, Digest.finish(sha256));
    }

    /** Announces an application's collection class: an object, and then its elements. */
    void extended() {
        out.tag(EXTENDED);
    }

    void object(long type, HashPlan.Counted[] fields, Object owner) {
        out.tag(OBJECT).fixed(type, 8);
        for (HashPlan.Counted field : fields) {
            int start = out.size();
            out.raw(field.label());
            try {
                Object value = field.member().get(owner);
                boolean present = (field.zero() == null || !field.zero().equals(value)) && value(value);
                if (field.startsEmpty() ? isEmptyCollection(start + field.label().length) : !present) {
                    out.truncate(start);
                }
            } catch (CodecException refusal) {
                throw refusal.under("." + field.member().name());
            }
        }
        out.text("");
    }

    /** Whether all that was written from there on is a list, set or map and its end. */
    private boolean isEmptyCollection(int start) {
        int tag = out.size() - start == 2 ? out.from(start).get() : NULL;
        return tag == LIST || tag == SET || tag == MAP;
    }

    void array(long type, Object array) {
        out.tag(ARRAY).fixed(type, 8);
        for (int i = 0, length = Array.getLength(array); i < length; i++) {
            element(i, array instanceof Object[] objects ? objects[i] : Array.get(array, i));
        }
        out.tag(END);
    }

    void list(Collection<?> items) {
        out.tag(LIST);
        int index = 0;
        for (Object item : items) {
            element(index++, item);
        }
        out.tag(END);
    }

    void set(Set<?> items) {
        int first = out.tag(SET).bound();
        for (Object item : items) {
            element(-1, item);
            out.bound();
        }
        out.sortFrom(first).tag(END);
    }

    void map(Map<?, ?> map) {
        int first = out.tag(MAP).bound();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            element(-1, entry.getKey());
            element(-1, entry.getValue());
            out.bound();
        }
        out.sortFrom(first).tag(END);
    }

    private void element(int index, @Nullable Object item) {
        try {
            value(item);
        } catch (CodecException refusal) {
            throw refusal.under(index < 0 ? "[*]" : "[" + index + "]");
        }
    }
}
