package dev.forge.idempotent.test.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.jsonPath;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import dev.forge.idempotent.test.AutoConfigureIdempotent;
import dev.forge.idempotent.test.Duplicates;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;
import org.springframework.test.web.servlet.MockMvc;

@WebMvcTest(Orders.class)
@AutoConfigureIdempotent
class OrdersTest {

    @Autowired
    MockMvc mvc;

    @RepeatedTest(2)
    void rejectsADoubleClick() throws Exception {
        mvc.perform(post("/orders").content("tea")).andExpect(status().isOk());
        mvc.perform(post("/orders").content("tea"))
                .andExpect(status().isConflict())
                .andExpect(jsonPath("$.code").value("duplicate"));
    }

    @Test
    void replaysOneResponseToConcurrentRetries(@Autowired Orders orders) {
        String next = "order " + (orders.getAsInt() + 1);
        Duplicates<String> calls = Duplicates.fire(
                8,
                () -> mvc.perform(post("/orders").header("Idempotency-Key", "k").content("tea"))
                        .andReturn()
                        .getResponse()
                        .getContentAsString());
        assertThat(calls.values()).hasSize(8).containsOnly(next);
    }
}
