package dev.forge.idempotent.messaging;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;

class RenamedFieldsTest {

    @Test
    void missingFieldNamesItsOwnerAndTheRemedy() {
        assertThatIllegalStateException()
                .isThrownBy(() -> PrivateFields.read(this, "consumerFactory"))
                .withMessageContainingAll("RenamedFieldsTest", "no field consumerFactory", "Upgrade the starter");
    }
}
