package dev.forge.idempotent.web;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/**
 * A rendered response.
 *
 * @param redirect whether the server makes the redirect from {@code Location}, and so can fit it to each request's proxy
 */
@SuppressWarnings("ArrayRecordComponent") // Up to a megabyte, never changed, and so never copied.
public record Response(int status, Map<String, List<String>> headers, byte[] body, boolean redirect) {

    public static final String REPLAYED = "Idempotent-Replayed";

    private static final int VERSION = 1;

    /** These belong to one client's session or to one transmission. */
    private static final Set<String> NEVER_STORED =
            Set.of("set-cookie", "date", "content-length", "transfer-encoding", "connection", "keep-alive");

    /** Lets a script of another origin read our headers in a response that has the given lines, if CORS has let it in. */
    public static void exposeOurs(Function<String, Collection<String>> lines, BiConsumer<String, String> add) {
        if (lines.apply(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN).isEmpty()) {
            return;
        }
        String exposed = String.join(",", lines.apply(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS));
        for (String ours : List.of(REPLAYED, HttpHeaders.RETRY_AFTER)) {
            if (!lines.apply(ours).isEmpty() && !exposed.contains(ours)) {
                add.accept(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, ours);
            }
        }
    }

    /** Whether it says nothing but its status, and so can be no user's own. */
    boolean isBare() {
        return body.length == 0
                && headers.keySet().stream()
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .allMatch(name -> NEVER_STORED.contains(name) || name.equals("content-type"));
    }

    /** Where it sends a browser on to; null if it is no redirect. */
    public @Nullable String location() {
        return HttpStatusCode.valueOf(status).is3xxRedirection()
                ? headers.entrySet().stream()
                        .filter(header -> header.getKey().equalsIgnoreCase(HttpHeaders.LOCATION))
                        .flatMap(header -> header.getValue().stream())
                        .findFirst()
                        .orElse(null)
                : null;
    }

    public Response withLocation(String location) {
        Response moved = without(HttpHeaders.LOCATION::equalsIgnoreCase);
        moved.headers.put(HttpHeaders.LOCATION, List.of(location));
        return moved;
    }

    Response without(Predicate<String> header) {
        Map<String, List<String>> kept = new LinkedHashMap<>(headers);
        kept.keySet().removeIf(header);
        return new Response(status, kept, body, redirect);
    }

    /** The version, the flag, the status, the count of header lines, their names and values, and the body. */
    public byte[] toBytes() throws IOException {
        List<Map.Entry<String, String>> lines = new ArrayList<>();
        headers.forEach((name, values) -> {
            if (!NEVER_STORED.contains(name.toLowerCase(Locale.ROOT))) {
                values.forEach(value -> lines.add(Map.entry(name, value)));
            }
        });
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(128);
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeByte(VERSION);
        out.writeBoolean(redirect);
        out.writeShort(status);
        out.writeInt(lines.size());
        for (Map.Entry<String, String> line : lines) {
            out.writeUTF(line.getKey());
            out.writeUTF(line.getValue());
        }
        out.writeInt(body.length);
        byte[] whole = Arrays.copyOf(bytes.toByteArray(), bytes.size() + body.length);
        System.arraycopy(body, 0, whole, bytes.size(), body.length);
        return whole;
    }

    /** The replay of a stored response. */
    static Response replayOf(byte[] stored) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(stored));
        if (in.readByte() != VERSION) {
            throw new IOException("another version of the library wrote it");
        }
        boolean redirect = in.readBoolean();
        int status = in.readUnsignedShort();
        MultiValueMap<String, String> headers = new LinkedMultiValueMap<>();
        for (int lines = in.readInt(); lines > 0; lines--) {
            headers.add(in.readUTF(), in.readUTF());
        }
        headers.set(REPLAYED, "true");
        if (in.readInt() != in.available()) {
            throw new IOException("its body has the wrong length");
        }
        return new Response(status, headers, in.readAllBytes(), redirect);
    }
}
