package dev.forge.idempotent.codec;

import dev.forge.idempotent.ResultCodec;
import dev.forge.idempotent.codec.ResultWriter.Purpose;
import dev.forge.idempotent.codec.value.ClassLayout;
import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Input;
import dev.forge.idempotent.codec.value.Output;
import dev.forge.idempotent.codec.value.Types;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.Calendar;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The default codec: it stores a result's fields in a compact binary form, and restores them by the
 * declared type or as classes of the application. A result that would not come back equal, and stored bytes that no longer fit the
 * type, are refused with an {@link IllegalArgumentException}. Thread-safe.
 */
public final class BinaryResultCodec implements ResultCodec {

    private static final int VERSION = 1;
    private static final int CHECKSUM_BYTES = 4;

    private final int maxBytes;
    private final DeclaredType.Registry types;
    private final ConcurrentMap<Type, DeclaredType> roots = new ConcurrentHashMap<>();

    /**
     * Creates a codec that gives up on a result as soon as it takes more than {@code maxBytes}. It restores declared
     * classes and the libraries' values that it knows.
     */
    public BinaryResultCodec(int maxBytes) {
        this(maxBytes, List.of(), BinaryResultCodec.class.getClassLoader());
    }

    /**
     * Creates a codec that also restores a class that the declared type does not prove, such as an order in an {@code
     * Object} field, if it is in one of these packages or their subpackages.
     */
    public BinaryResultCodec(int maxBytes, List<String> packages, ClassLoader loader) {
        if (maxBytes < 0) {
            throw new IllegalArgumentException("maxBytes must not be negative");
        }
        this.maxBytes = maxBytes;
        this.types =
                new DeclaredType.Registry(new AllowedClasses(List.copyOf(packages), loader), new ConcurrentHashMap<>());
    }

    /**
     * Says why no codec can replay this type: it is a stream or a future, or has one among its type
     * arguments. Returns null otherwise, though single values may still be refused.
     */
    public static @Nullable String whyNotReplayable(Type type) {
        return whyNotReplayable(GenericType.of(type, Map.of()));
    }

    private static @Nullable String whyNotReplayable(GenericType type) {
        String reason = Types.whyStream(type.raw());
        for (GenericType argument : type.arguments()) {
            reason = reason != null ? reason : whyNotReplayable(argument);
        }
        return reason;
    }

    /**
     * Says why this codec can store no value of this type, or of what it collects, or returns null. A field's type is no
     * such reason, since the field may be null.
     */
    public @Nullable String whyNeverStored(Type type) {
        try {
            requireStorable(root(type));
            return null;
        } catch (CodecException refusal) {
            return refusal.getMessage();
        }
    }

    private static void requireStorable(DeclaredType declared) {
        Class<?> type = declared.raw();
        if (type.isPrimitive() || type == Void.class || type == Object.class) {
            return;
        }
        if (!Modifier.isAbstract(type.getModifiers())) {
            declared.writer(type);
        } else if (Calendar.class.isAssignableFrom(type)) {
            // No subclass can be stored either.
            ClassLayout.of(type);
        }
        boolean stock = Types.isContainer(type) && Types.isJdk(type);
        if (stock || type.isArray() || type == Optional.class) {
            requireStorable(declared.element());
        }
    }

    @Override
    public byte[] encode(Object value, Type type) {
        DeclaredType declared = root(type);
        try {
            ResultWriter writer = write(declared, value, Purpose.STORING);
            Output out = writer.bytes();
            if (!writer.proven()) {
                tryOut(declared, value, out);
            }
            return out.fixed(checksum(out.from(0)), CHECKSUM_BYTES).toArray();
        } catch (CodecException refusal) {
            throw new IllegalArgumentException(
                    "Cannot store " + refusal.under("result").describe() + ". " + refusal.remedy(), refusal.getCause());
        }
    }

    @Override
    public @Nullable Object decode(byte[] bytes, Type type) {
        try {
            int end = bytes.length - CHECKSUM_BYTES;
            if (end < 0 || ByteBuffer.wrap(bytes).getInt(end) != checksum(ByteBuffer.wrap(bytes, 0, end))) {
                throw Input.damaged();
            }
            return read(root(type), new Input(bytes, end));
        } catch (CodecException refusal) {
            throw new IllegalArgumentException(
                    "Cannot replay " + refusal.under("result").describe(), refusal.getCause());
        }
    }

    /** Decodes what was just written, and checks that the copy holds what the original does. */
    private void tryOut(DeclaredType declared, Object value, Output written) {
        Object copy = read(declared, written.reader());
        // Set.copyOf and its kin may reorder what they are given, which leaves it equal.
        if (!same(written, write(declared, copy, Purpose.STORING).bytes())
                && !same(
                        write(declared, value, Purpose.COMPARING).bytes(),
                        write(declared, copy, Purpose.COMPARING).bytes())) {
            throw new CodecException("a constructor or a parser changes it when it is restored");
        }
    }

    private static boolean same(Output one, Output other) {
        return one.from(0).equals(other.from(0));
    }

    private ResultWriter write(DeclaredType declared, @Nullable Object value, Purpose purpose) {
        ResultWriter writer = new ResultWriter(declared, maxBytes, purpose);
        writer.bytes().tag(VERSION);
        writer.value(declared, value);
        return writer;
    }

    private static @Nullable Object read(DeclaredType declared, Input in) {
        if (in.tag() != VERSION) {
            throw Input.damaged();
        }
        Object value;
        try {
            value = new ResultReader(declared, in).value(declared);
        } catch (StackOverflowError endless) {
            throw new CodecException("a member of a set or a map has a hashCode that runs round a cycle");
        } catch (LinkageError e) {
            throw new CodecException("one of its classes cannot be loaded", e);
        }
        if (!in.exhausted()) {
            throw Input.damaged();
        }
        return value;
    }

    private DeclaredType root(Type type) {
        DeclaredType declared = roots.get(type);
        return declared != null
                ? declared
                : roots.computeIfAbsent(type, key -> types.of(GenericType.of(key, Map.of())));
    }

    static int checksum(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return (int) crc.getValue();
    }
}
