package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.test.server.Machine;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.integration.channel.AbstractMessageChannel;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.stereotype.Controller;

/** What the starter does to listeners with no annotation depends on what else the application guards. */
class UnguardedListenersIT {

    private static final Set<String> SENDERS = Set.of("template", "channels");
    private static final Set<String> ALL = Set.of("template", "channels", "kafka", "rabbit", "jms", "stream");

    static Stream<Arguments> applications() {
        return Stream.of(
                Arguments.of(Probe.class, Set.of()),
                Arguments.of(Page.class, SENDERS),
                Arguments.of(LazyService.class, ALL),
                Arguments.of(TemplateUser.class, ALL));
    }

    @ParameterizedTest
    @MethodSource("applications")
    void onlyWhatGuardedCodeNeedsIsTouched(Class<?> other, Set<String> expected) {
        RabbitBroker broker = RabbitBroker.withNoDeadLetterExchange();
        String queue = Probe.unique();
        broker.create(queue);
        try (App app = broker.application(Listeners.class, other)
                .with(Feature.KAFKA, Feature.JMS, Feature.STREAM)
                .property("q", queue)
                .property("spring.jms.listener.auto-startup", false)
                .property("spring.artemis.mode", "native")
                .property("spring.artemis.embedded.enabled", false)
                .property("spring.artemis.broker-url", "tcp://127.0.0.1:" + Machine.freePort())
                .property("spring.cloud.stream.default-binder", "rabbit")
                .property("spring.cloud.function.definition", "function")
                .property("spring.cloud.stream.bindings.function-in-0.destination", queue)
                .start()) {
            var kafka = (ConcurrentMessageListenerContainer<?, ?>)
                    app.bean(KafkaListenerEndpointRegistry.class).getListenerContainer("kafka");
            var rabbit = app.bean(RabbitListenerEndpointRegistry.class).getListenerContainer("rabbit");
            var jms = (AbstractMessageListenerContainer)
                    app.bean(JmsListenerEndpointRegistry.class).getListenerContainer("jms");
            var channel = app.context().getBean("function-in-0", AbstractMessageChannel.class);
            app.bean(RabbitTemplate.class).convertAndSend(queue, "text");
            broker.template().send(queue, "", RabbitBroker.message("id", "text"));

            Map<String, Boolean> touched = Map.of(
                    "template",
                    broker.take(queue, 1).get(0).getMessageProperties().getMessageId() != null,
                    "channels",
                    channel.getInterceptors().stream().anyMatch(UnguardedListenersIT::isOurs),
                    "kafka",
                    kafka.getCommonErrorHandler() != null,
                    "rabbit",
                    ((Object[]) new DirectFieldAccessor(rabbit).getPropertyValue("adviceChain")).length > 0,
                    "jms",
                    isOurs(jms.getMessageListener()),
                    "stream",
                    app.bean(Listeners.class)
                            .received
                            .orTimeout(1, TimeUnit.MINUTES)
                            .join()
                            .containsKey("idempotent_send"));
            assertThat(touched.keySet()).filteredOn(touched::get).containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    private static boolean isOurs(Object part) {
        return part.getClass().getName().startsWith("dev.forge.idempotent.messaging.");
    }

    static class Listeners {

        final CompletableFuture<MessageHeaders> received = new CompletableFuture<>();

        @KafkaListener(id = "kafka", topics = "${q}", autoStartup = "false")
        @RabbitListener(id = "rabbit", queues = "${q}", autoStartup = "false")
        @JmsListener(id = "jms", destination = "${q}")
        void on(String text) {}

        @Bean
        Consumer<Message<String>> function() {
            return message -> received.complete(message.getHeaders());
        }
    }

    @Controller
    static class Page {

        @Idempotent
        void submit(String text) {}
    }

    @Lazy
    static class LazyService extends Elsewhere {}

    static class TemplateUser {

        @Autowired
        ObjectProvider<IdempotentTemplate> template;
    }
}
