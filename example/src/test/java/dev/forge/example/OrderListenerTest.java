package dev.forge.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import dev.forge.idempotent.test.server.Kafka;
import dev.forge.idempotent.test.server.Machine;
import dev.forge.idempotent.test.server.Server;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.web.client.RestClient;

@DirtiesContext
class OrderListenerTest extends RunningService {
    private static final int PORT = Machine.freePort();
    private static Server broker;

    @Autowired
    private KafkaTemplate<String, String> kafka;

    @BeforeAll
    static void startBroker() throws IOException {
        broker = Kafka.start(PORT);
    }

    @DynamicPropertySource
    static void nameBroker(DynamicPropertyRegistry properties) {
        properties.add("spring.kafka.bootstrap-servers", () -> "127.0.0.1:" + PORT);
    }

    @AfterAll
    static void stopBroker(ApplicationContext context) {
        context.getBean(KafkaListenerEndpointRegistry.class).stop();
        broker.close();
    }

    @Test
    void orderIsPlacedOnceHoweverOftenAndWhicheverWayItComes() {
        put("A-1");
        send("A-1");
        send("A-2");
        send("A-2");
        send("A-3");
        await().atMost(Duration.ofMinutes(1)).until(() -> orders.all().size() == 3);

        assertThat(put("A-2")).isEqualTo(orders.get("A-2"));
        verify(orders, times(3)).insertOrGet(any());
    }

    private Order put(String no) {
        return RestClient.create()
                .put()
                .uri(url("/orders/" + no))
                .body(new Cart("tea", 2))
                .retrieve()
                .body(Order.class);
    }

    private void send(String no) {
        kafka.send("orders", "{\"no\":\"" + no + "\",\"item\":\"tea\",\"quantity\":2}")
                .join();
    }
}
