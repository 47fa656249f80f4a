package dev.forge.example;

import dev.forge.idempotent.Idempotent;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/** Takes partners' orders from Kafka. It stays off until {@code spring.kafka.bootstrap-servers} names a broker. */
@Component
class OrderListener {
    record OrderMessage(String no, String item, int quantity) {}

    private final OrderService service;

    OrderListener(OrderService service) {
        this.service = service;
    }

    /** The annotation skips a redelivery, and has the message delivered again if its order is being placed elsewhere. */
    @Idempotent
    @KafkaListener(topics = "orders", autoStartup = "#{environment.containsProperty('spring.kafka.bootstrap-servers')}")
    void onOrder(OrderMessage message) {
        service.place(message.no(), new Cart(message.item(), message.quantity()));
    }
}
