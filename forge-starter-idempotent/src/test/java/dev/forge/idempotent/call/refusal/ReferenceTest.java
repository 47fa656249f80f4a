package dev.forge.idempotent.call.refusal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReferenceTest {

    private static final Reference REFUSAL = new Reference(
            Reference.idOf("pay"),
            ErrorCode.CONFLICT,
            KeyKind.CLIENT,
            Duration.ofMinutes(10),
            List.of(new Digest(-1, 2)));

    @Test
    void anotherInstanceReadsAllThatItCarries() {
        Reference longest = new Reference(
                -1, ErrorCode.STORE_UNAVAILABLE, KeyKind.NONE, Policy.MAX, List.of(new Digest(1, 2), new Digest(3, 4)));
        for (Reference reference : List.of(REFUSAL, longest, Reference.keyless("pay", ErrorCode.KEY_MISSING))) {
            assertThat(reference.toString()).matches("[A-Za-z][\\w-]+");
            assertThat(Reference.parse(reference.toString())).contains(reference);
        }
    }

    @Test
    void referencesThatCustomersHoldKeepTheirMeaning() {
        assertThat(List.of(ErrorCode.values()).toString())
                .startsWith(
                        "[DUPLICATE, IN_PROGRESS, CONFLICT, RESULT_UNAVAILABLE, OUTCOME_UNKNOWN, KEY_MISSING, KEY_INVALID, TOKEN_INVALID, STORE_UNAVAILABLE");
        assertThat(List.of(KeyKind.values()).toString()).startsWith("[DERIVED, BUSINESS, CLIENT, TOKEN, MESSAGE, NONE");
        assertThat(REFUSAL).hasToString("M_6PIjwAAAAJJ8D__________wAAAAAAAAACX1Q");
    }

    @Test
    void mistypedOrCutReferenceIsNone() {
        String text = REFUSAL.toString();
        for (int i = 0; i < text.length(); i++) {
            assertThat(Reference.parse(text.substring(0, i))).isEmpty();
            assertThat(Reference.parse(
                            text.substring(0, i) + (text.charAt(i) == 'x' ? 'y' : 'x') + text.substring(i + 1)))
                    .as("at %d", i)
                    .isEmpty();
        }
        assertThat(Reference.parse("not a reference")).isEmpty();
    }
}
