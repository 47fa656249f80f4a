package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.it.support.App;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EncryptionKeysIT {

    @ParameterizedTest
    @ValueSource(strings = {"", "''", "' '", "[]", "['']", "${UNSET_RESULT_KEY:}", "${UNSET_RESULT_KEY}"})
    void propertyWithNoKeyInItStopsTheStart(String keys, @TempDir Path folder) throws IOException {
        Path yaml = Files.writeString(
                folder.resolve("secrets.yaml"), "idempotent:\n  encryption:\n    keys: " + keys + "\n");
        App.Builder application = App.of().property("spring.config.additional-location", yaml.toUri());

        assertThatThrownBy(() -> application.start().close())
                .rootCause()
                .hasMessageContaining("idempotent.encryption.keys");
    }
}
