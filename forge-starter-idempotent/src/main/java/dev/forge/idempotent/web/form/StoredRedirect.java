package dev.forge.idempotent.web.form;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.caller.Evidence;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.web.Response;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The redirect that answered a form post, as it is stored.
 *
 * <pre>
 * marker (1) | sent (8) | count (4) | (name | length (4) | value)... | response
 * </pre>
 *
 * @param sent in milliseconds of the epoch
 * @param flash the flash attributes, each as the result codec wrote it
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
record StoredRedirect(long sent, Map<String, Result> flash, byte[] response) {

    /** Stands where a plain stored response has its version. */
    private static final int MARKER = 'F';

    /** A flash attribute that cannot be stored is left out, since the redirect matters more. */
    static byte[] of(Response response, Map<String, Object> messages, long sent, Completion completion)
            throws IOException {
        Map<String, Result> flash = new HashMap<>();
        // The evidence of who may have them is stored once, with the whole.
        messages.forEach((name, value) -> flash.put(name, Evidence.strip(completion.tryToEncode(value, Object.class))));
        flash.values().removeIf(value -> value.kind() != Result.Kind.VALUE);

        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeByte(MARKER);
        out.writeLong(sent);
        out.writeInt(flash.size());
        for (Map.Entry<String, Result> attribute : flash.entrySet()) {
            out.writeUTF(attribute.getKey());
            out.writeInt(attribute.getValue().bytes().length);
            out.write(attribute.getValue().bytes());
        }
        out.write(response.toBytes());
        return bytes.toByteArray();
    }

    /** Null if the bytes are those of another kind of response. */
    static @Nullable StoredRedirect read(byte[] stored) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(stored));
        if (in.read() != MARKER) {
            return null;
        }
        long sent = in.readLong();
        Map<String, Result> flash = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            flash.put(in.readUTF(), new Result(Result.Kind.VALUE, in.readNBytes(Math.max(0, in.readInt()))));
        }
        return new StoredRedirect(sent, flash, in.readAllBytes());
    }

    /** The flash attributes that can be read. */
    Map<String, Object> messages(Call call) {
        Map<String, Object> messages = new HashMap<>();
        flash.forEach((name, stored) -> {
            try {
                messages.computeIfAbsent(name, absent -> call.decode(stored, Object.class));
            } catch (IdempotentException unreadable) {
                // The call has logged why.
            }
        });
        return messages;
    }
}
