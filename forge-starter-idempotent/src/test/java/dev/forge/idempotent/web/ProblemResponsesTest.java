package dev.forge.idempotent.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProblemResponsesTest {

    @Test
    void anyMessageIsValidJson() throws IOException {
        Map<String, Object> members = Map.of("status", 409, "detail", "\"a\\b\"\n\t\0 </p> 请勿重复 😀");

        assertThat(new ObjectMapper().readValue(ProblemResponses.json(members), Object.class))
                .isEqualTo(members);
    }
}
