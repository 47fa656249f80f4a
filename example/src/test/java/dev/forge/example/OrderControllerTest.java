package dev.forge.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.BDDMockito.given;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import dev.forge.idempotent.test.AutoConfigureIdempotent;
import dev.forge.idempotent.test.Duplicates;
import dev.forge.idempotent.test.IdempotentTester;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.http.MediaType;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.springframework.test.web.servlet.assertj.MvcTestResult;

/** Tests a controller's guards with no Redis. Each test starts with no keys, so they all use the same one. */
@WebMvcTest(OrderController.class)
@MockitoBean(types = Orders.class)
@AutoConfigureIdempotent
class OrderControllerTest {
    @Autowired
    private MockMvcTester mvc;

    @Autowired
    private IdempotentTester idempotent;

    @MockitoBean
    private OrderService service;

    @BeforeEach
    void placeAnyOrder() {
        given(service.place(any(), any()))
                .willAnswer(call -> new Order(call.getArgument(0), "tea", 1, Order.Status.PLACED));
    }

    @Test
    void doubleClickIsRejectedButALaterClickIsANewOrder() {
        assertThat(post("/orders/quick", 1)).hasStatus(201);
        assertThat(post("/orders/quick", 1))
                .hasStatus(409)
                .bodyJson()
                .extractingPath("$.code")
                .isEqualTo("duplicate");

        idempotent.advance(Duration.ofSeconds(6));

        assertThat(post("/orders/quick", 1)).hasStatus(201);
    }

    @Test
    void concurrentRetriesPlaceOneOrderAndAllGetItsResponse() {
        Duplicates<String> retries =
                Duplicates.fire(20, () -> create(1).getResponse().getContentAsString());

        assertThat(retries.values()).hasSize(20).containsOnly(retries.values().get(0));
        verify(service, times(1)).place(any(), any());
    }

    @Test
    void keyWithAnotherCartIsAConflict() {
        assertThat(create(1)).hasStatus(201);
        assertThat(create(2)).hasStatus(422);
    }

    @Test
    void invalidCartDoesNotUseItsKeyUp() {
        assertThat(create(0)).hasStatus(400);
        assertThat(create(1)).hasStatus(201);
    }

    @Test
    void orderTakenInAnOutageIsReplayedAfterIt() {
        idempotent.startOutage();
        assertThat(create(1)).hasStatus(201);
        idempotent.endOutage();

        assertThat(create(1)).hasStatus(201).hasHeader("Idempotent-Replayed", "true");
    }

    private MvcTestResult create(int quantity) {
        return request("/orders", quantity).header("Idempotency-Key", "k").exchange();
    }

    private MvcTestResult post(String path, int quantity) {
        return request(path, quantity).exchange();
    }

    private MockMvcTester.MockMvcRequestBuilder request(String path, int quantity) {
        return mvc.post()
                .uri(path)
                .contentType(MediaType.APPLICATION_JSON)
                .content("{\"item\":\"tea\",\"quantity\":" + quantity + "}");
    }
}
