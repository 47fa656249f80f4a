package dev.forge.idempotent.key;

import dev.forge.idempotent.ErrorCode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads an {@code Idempotency-Key}. Its errors never repeat what was sent. */
public final class ClientKey {

    public static final String HEADER = "Idempotency-Key";
    public static final String ALTERNATE_HEADER = "X-Idempotency-Key";

    private static final int MAX_LENGTH = 255;

    private ClientKey() {}

    /** The key, without the quotes and escapes of a structured field; null if none was sent. */
    public static @Nullable String parse(List<String> values) {
        if (values.isEmpty()) {
            return null;
        }
        if (values.size() > 1) {
            throw invalid("was sent with several values");
        }
        String sent = values.get(0).trim();
        String key = sent.startsWith("\"") ? unquote(sent) : sent;
        if (key.isBlank()) {
            throw missing();
        }
        if (key.length() > MAX_LENGTH) {
            throw invalid("is too long");
        }
        for (int i = 0; i < key.length(); i++) {
            if (key.charAt(i) < ' ' || key.charAt(i) > '~') {
                throw invalid("has a character that is not printable ASCII");
            }
        }
        return key;
    }

    /** The {@link #distinct} keys in these headers of a request. */
    public static List<String> in(List<String> names, Function<String, List<String>> headers) {
        List<String> lines = new ArrayList<>();
        names.forEach(name -> lines.addAll(headers.apply(name)));
        return distinct(lines);
    }

    /** The one-time token among the values that were sent for it, which may be blank or repeated; null if there is none. */
    public static @Nullable String token(List<String> values) {
        List<String> sent = values.stream()
                .map(String::strip)
                .filter(value -> !value.isEmpty())
                .distinct()
                .toList();
        if (sent.size() > 1) {
            throw explained(ErrorCode.KEY_INVALID, "Several different tokens were sent. Send one.");
        }
        return sent.isEmpty() ? null : sent.get(0);
    }

    /**
     * The different keys in the lines of HTTP headers, each as it was sent. A proxy may repeat a line, and may join lines
     * with commas. Unlike {@code a, b}, the line {@code a,b} is one key.
     */
    public static List<String> distinct(List<String> lines) {
        if (lines.isEmpty() || (lines.size() == 1 && lines.get(0).indexOf(',') < 0)) {
            return lines;
        }
        Map<String, String> sent = new LinkedHashMap<>();
        for (String line : lines) {
            for (String value : split(once(line), ", ")) {
                String one = once(value);
                if (!one.isEmpty()) {
                    sent.putIfAbsent(withoutQuotes(one), one);
                }
            }
        }
        return sent.isEmpty() ? List.of("") : List.copyOf(sent.values());
    }

    public static RuntimeException missing() {
        return missing(HEADER);
    }

    public static RuntimeException missing(String header) {
        return explained(
                ErrorCode.KEY_MISSING,
                "This call needs an " + header
                        + " that is not blank. Send a new UUID, and the same one on each retry.");
    }

    /** A refusal whose message a client may read. Other refusals of keys name the application's classes and fields. */
    public static RuntimeException explained(ErrorCode error, String message) {
        return explained(error.exception(message), message);
    }

    /** Gives a refusal words that a client may read in place of its message. */
    public static <E extends RuntimeException> E explained(E refusal, String forClient) {
        refusal.addSuppressed(new ClientExplanation(forClient));
        return refusal;
    }

    /** What a client may be told of a key's refusal; null if nothing was meant for it. */
    public static @Nullable String explanationOf(Throwable refusal) {
        for (Throwable note : refusal.getSuppressed()) {
            if (note instanceof ClientExplanation) {
                return note.getMessage();
            }
        }
        return null;
    }

    /** Splits outside of a quoted string at the start of each value. */
    private static List<String> split(String line, String separator) {
        List<String> values = new ArrayList<>();
        for (int start = 0; start <= line.length(); ) {
            int at = start;
            while (line.startsWith(" ", at)) {
                at++;
            }
            if (line.startsWith("\"", at)) {
                do {
                    at += line.charAt(at) == '\\' ? 2 : 1;
                } while (at < line.length() && line.charAt(at) != '"');
            }
            int found = line.indexOf(separator, at);
            int end = found < 0 ? line.length() : found;
            values.add(line.substring(start, end).trim());
            start = end + separator.length();
        }
        return values;
    }

    /** The value that a line repeats, or else the line. */
    private static String once(String line) {
        List<String> values = split(line, ",");
        return values.stream().map(ClientKey::withoutQuotes).distinct().count() == 1 ? values.get(0) : line;
    }

    /** For comparing values, which may yet prove to be the pieces of one key. */
    private static String withoutQuotes(String value) {
        return value.length() > 1 && value.startsWith("\"") && value.endsWith("\"")
                ? value.substring(1, value.length() - 1)
                : value;
    }

    private static String unquote(String quoted) {
        StringBuilder key = new StringBuilder();
        int last = quoted.length() - 1;
        int at = 1;
        while (at < last && quoted.charAt(at) != '"') {
            boolean escape =
                    quoted.charAt(at) == '\\' && (quoted.charAt(at + 1) == '"' || quoted.charAt(at + 1) == '\\');
            key.append(quoted.charAt(escape ? at + 1 : at));
            at += escape ? 2 : 1;
        }
        if (at != last || quoted.charAt(last) != '"') {
            throw invalid("starts with a quote but is not one quoted string");
        }
        return key.toString();
    }

    private static RuntimeException invalid(String fault) {
        return explained(
                ErrorCode.KEY_INVALID,
                "The " + HEADER + " " + fault + ". Send one key of 1 to " + MAX_LENGTH
                        + " printable ASCII characters.");
    }

    private static final class ClientExplanation extends RuntimeException {
        private static final long serialVersionUID = 1;

        ClientExplanation(String text) {
            super(text, null, false, false);
        }
    }
}
