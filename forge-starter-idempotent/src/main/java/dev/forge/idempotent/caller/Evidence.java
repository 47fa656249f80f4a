package dev.forge.idempotent.caller;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a request must share with the first one to be given its result. It is stored in front of that result, with the name
 * of each part, so that the log can say which one differed.
 *
 * <pre>
 * mark (8) | count (4) | { is a login (1) | length (1) | name | digest of the values (8) } ... | result
 * </pre>
 *
 * <p>A key is <i>guessable</i> if another user could arrive at it, as at a derived or a business key. Then all parts count.
 * Under any other key only the logins do.
 */
public final class Evidence {

    /** Of a caller whom the application has named, or who does not count. */
    public static final Evidence NOT_NEEDED = new Evidence();

    private static final byte[] MARK = {(byte) 0xF5, 'c', 'a', 'l', 'l', 'e', 'r', 1};
    private static final int MAX_NAME = 60;

    private record Part(boolean login, String name) {
        static final Comparator<Part> LOGINS_FIRST =
                Comparator.comparing((Part part) -> !part.login).thenComparing(Part::name);
    }

    private final Map<Part, List<String>> parts = new TreeMap<>(Part.LOGINS_FIRST);

    Evidence() {}

    /** The name goes into the log, so it must hold no value. */
    void add(boolean login, String name, List<String> values) {
        if (!values.isEmpty()) {
            // As printable ASCII it takes a byte for each character, and cannot break a line of the log.
            char[] shown = name.substring(0, Math.min(name.length(), MAX_NAME)).toCharArray();
            for (int i = 0; i < shown.length; i++) {
                shown[i] = shown[i] < ' ' || shown[i] > '~' ? '?' : shown[i];
            }
            parts.computeIfAbsent(new Part(login, new String(shown)), unused -> new ArrayList<>(1))
                    .addAll(values);
        }
    }

    /** The bytes of a result, with this in front of them. */
    public byte[] before(byte[] result, boolean guessable) {
        if (equals(NOT_NEEDED)) {
            return result;
        }
        Map<Part, Long> digests = digests(guessable);
        int size = digests.keySet().stream()
                .mapToInt(part -> 2 + part.name().length() + Long.BYTES)
                .sum();
        ByteBuffer out = ByteBuffer.allocate(MARK.length + Integer.BYTES + size + result.length);
        out.put(MARK).putInt(digests.size());
        digests.forEach((part, digest) -> out.put((byte) (part.login() ? 1 : 0))
                .put((byte) part.name().length())
                .put(part.name().getBytes(UTF_8))
                .putLong(digest));
        return out.put(result).array();
    }

    /** The name of a part in which a stored result's request differed; null if none did, or that result needs no evidence. */
    public @Nullable String differenceFrom(Result stored, boolean guessable) {
        ByteBuffer in = ByteBuffer.wrap(stored.bytes());
        Map<Part, Long> first = equals(NOT_NEEDED) ? null : read(in);
        if (first == null) {
            return null;
        }
        Map<Part, Long> own = digests(guessable);
        return Stream.concat(first.keySet().stream(), own.keySet().stream())
                .filter(part -> (guessable || part.login()) && !Objects.equals(first.get(part), own.get(part)))
                .min(Part.LOGINS_FIRST)
                .map(Part::name)
                .orElse(null);
    }

    /** A stored result without what {@link #before} put in front of it. */
    public static Result strip(Result stored) {
        ByteBuffer in = ByteBuffer.wrap(stored.bytes());
        if (read(in) == null) {
            return stored;
        }
        return new Result(stored.kind(), Arrays.copyOfRange(stored.bytes(), in.position(), in.limit()));
    }

    /** Null if the bytes do not begin with evidence. If that is damaged it stays in front, and the result cannot be decoded. */
    private static @Nullable Map<Part, Long> read(ByteBuffer in) {
        if (in.limit() < MARK.length || !in.slice(0, MARK.length).equals(ByteBuffer.wrap(MARK))) {
            return null;
        }
        Map<Part, Long> digests = new TreeMap<>(Part.LOGINS_FIRST);
        try {
            for (int left = in.position(MARK.length).getInt(); left > 0; left--) {
                boolean login = in.get() != 0;
                byte[] name = new byte[Byte.toUnsignedInt(in.get())];
                in.get(name);
                digests.put(new Part(login, new String(name, UTF_8)), in.getLong());
            }
        } catch (BufferUnderflowException damaged) {
            return null;
        }
        return digests;
    }

    private Map<Part, Long> digests(boolean guessable) {
        Map<Part, Long> digests = new TreeMap<>(Part.LOGINS_FIRST);
        MessageDigest sha256 = Digest.sha256();
        parts.forEach((part, values) -> {
            if (guessable || part.login()) {
                // No header, cookie or query can hold a line break.
                sha256.update(String.join("\n", values).getBytes(UTF_8));
                digests.put(part, Digest.finish(sha256).high());
            }
        });
        return digests;
    }
}
