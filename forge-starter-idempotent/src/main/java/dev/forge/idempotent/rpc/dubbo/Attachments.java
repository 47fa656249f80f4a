package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.key.ClientKey;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.dubbo.rpc.Invocation;

/** Reads attachments as headers: by a name in any case, because triple changes it, and as text. */
final class Attachments {
    static final String KEY = ClientKey.HEADER.toLowerCase(Locale.ROOT);

    private Attachments() {}

    static List<String> named(String name, Invocation invocation) {
        List<String> values = List.of();
        for (Map.Entry<String, Object> attachment :
                invocation.getObjectAttachments().entrySet()) {
            if (name.equalsIgnoreCase(attachment.getKey()) && attachment.getValue() != null) {
                values = new ArrayList<>(values);
                values.add(
                        attachment.getValue() instanceof byte[] bytes
                                ? HexFormat.of().formatHex(bytes)
                                : attachment.getValue().toString());
            }
        }
        return values;
    }

    /** Whether the attachment names one call, and so must not travel with another. */
    static boolean namesOneCall(String name) {
        return KEY.equalsIgnoreCase(name)
                || IdempotentTokenService.HEADER.equalsIgnoreCase(name)
                || IdempotentTokenService.PARAMETER.equalsIgnoreCase(name);
    }
}
