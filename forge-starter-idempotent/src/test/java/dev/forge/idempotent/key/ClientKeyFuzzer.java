package dev.forge.idempotent.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentException;
import java.util.List;

/** For {@code scripts/fuzz}. Each line of the input is a line of the header. */
public final class ClientKeyFuzzer {

    private ClientKeyFuzzer() {}

    public static void fuzzerTestOneInput(byte[] sent) {
        String key;
        try {
            key = ClientKey.parse(List.of(new String(sent, UTF_8).split("\n", -1)));
        } catch (IdempotentException refused) {
            assertThat(refused.code()).isIn("key_invalid", "key_missing");
            return;
        }
        assertThat(key).isNotBlank().matches("[ -~]{1,255}");
        String quoted = '"' + key.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
        assertThat(ClientKey.parse(List.of(quoted))).isEqualTo(key);
    }
}
