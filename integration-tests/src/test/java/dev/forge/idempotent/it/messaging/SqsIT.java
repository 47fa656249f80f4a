package dev.forge.idempotent.it.messaging;

import static dev.forge.idempotent.it.messaging.Probe.soon;
import static dev.forge.idempotent.it.messaging.Probe.unique;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.it.support.App;
import io.awspring.cloud.sqs.annotation.SqsListener;
import io.awspring.cloud.sqs.config.SqsBootstrapConfiguration;
import io.awspring.cloud.sqs.config.SqsMessageListenerContainerFactory;
import io.awspring.cloud.sqs.listener.Visibility;
import io.awspring.cloud.sqs.listener.acknowledgement.Acknowledgement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.messaging.handler.annotation.Headers;
import software.amazon.awssdk.services.sqs.SqsAsyncClient;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequest;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchResponse;
import software.amazon.awssdk.services.sqs.model.GetQueueUrlRequest;
import software.amazon.awssdk.services.sqs.model.GetQueueUrlResponse;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageRequest;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageResponse;

/** Spring Cloud AWS's own container, over a queue in memory. */
class SqsIT {

    private static final Probe probe = new Probe();

    static final class Queue implements SqsAsyncClient {

        private final ConcurrentLinkedQueue<Message> ready = new ConcurrentLinkedQueue<>();
        private final Map<String, String> undeleted = new ConcurrentHashMap<>();

        void send(String text) {
            String id = UUID.randomUUID().toString();
            undeleted.put(id, text);
            ready.add(
                    Message.builder().messageId(id).receiptHandle(id).body(text).build());
        }

        /** Does what the visibility timeout would. */
        void showAgain() {
            undeleted.forEach((id, text) -> ready.add(
                    Message.builder().messageId(id).receiptHandle(id).body(text).build()));
        }

        @Override
        public CompletableFuture<GetQueueUrlResponse> getQueueUrl(GetQueueUrlRequest request) {
            return completedFuture(
                    GetQueueUrlResponse.builder().queueUrl("memory").build());
        }

        @Override
        public CompletableFuture<ReceiveMessageResponse> receiveMessage(ReceiveMessageRequest request) {
            return CompletableFuture.supplyAsync(
                    () -> ReceiveMessageResponse.builder()
                            .messages(Stream.ofNullable(ready.poll()).toList())
                            .build(),
                    CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS));
        }

        @Override
        public CompletableFuture<DeleteMessageBatchResponse> deleteMessageBatch(DeleteMessageBatchRequest request) {
            request.entries().forEach(entry -> undeleted.remove(entry.receiptHandle()));
            return completedFuture(DeleteMessageBatchResponse.builder().build());
        }

        @Override
        public String serviceName() {
            return SERVICE_NAME;
        }

        @Override
        public void close() {}
    }

    @Import(SqsBootstrapConfiguration.class)
    static class Container {
        @Bean
        static SqsMessageListenerContainerFactory<Object> defaultSqsListenerContainerFactory(Queue queue) {
            return SqsMessageListenerContainerFactory.builder()
                    .sqsAsyncClient(queue)
                    .configure(options -> options.acknowledgementInterval(Duration.ZERO)
                            .acknowledgementThreshold(0)
                            .maxDelayBetweenPolls(Duration.ofMillis(100)))
                    .build();
        }
    }

    static class Blocking {
        @Idempotent(name = Elsewhere.PAY, key = "#text")
        @SqsListener("paid")
        public void on(Visibility visibility, @Headers Map<String, Object> headers, String text) {
            probe.run(text);
        }
    }

    static class Later {
        @Idempotent(name = Elsewhere.PAY, key = "#text")
        @SqsListener("paid")
        public CompletableFuture<Void> on(String text) {
            return CompletableFuture.runAsync(() -> probe.run(text));
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Blocking.class, Later.class})
    void messageIsDeletedOnceItsWorkIsDoneAndSoIsItsDuplicate(Class<?> listener) {
        Queue queue = new Queue();
        String text = unique();
        try (App app = App.of(Container.class, listener, Elsewhere.class)
                .bean("queue", queue)
                .start()) {
            try (var unused = Elsewhere.begin(app, text)) {
                queue.send(text);
                queue.send(text);
                soon().until(() -> app.bean(Engine.class).waiting() == 2);
                queue.showAgain();
                soon().until(() -> app.bean(Engine.class).waiting() == 4);
                assertThat(queue.undeleted).hasSize(2);
            }
            soon().until(queue.undeleted::isEmpty);
            assertThat(probe.runs(text)).isOne();
        }
    }

    static class Mistaken {
        @Idempotent(key = "'pay:' + #visibility.nope")
        @SqsListener("paid")
        public void on(String text, Visibility visibility) {}
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void mistakeInTheKeyHoldsTheMessageUntilShutdown(CapturedOutput log) {
        CompletableFuture<Void> delivery;
        try (App app = App.of(Mistaken.class).start()) {
            delivery = CompletableFuture.runAsync(
                    () -> app.bean(Mistaken.class).on(unique(), seconds -> completedFuture(null)),
                    work -> new Thread(work).start());
            soon().until(() -> log.getAll().contains("Mistaken.on holds its message"));
            assertThat(delivery).isNotDone();
        }
        assertThatThrownBy(delivery::join).hasCauseInstanceOf(IdempotentException.KeyInvalid.class);
    }

    static class Batch {
        @Idempotent(key = "#texts[0]")
        @SqsListener("paid")
        public void on(List<String> texts) {}
    }

    static class Acknowledging {
        @Idempotent(key = "#text")
        @SqsListener("paid")
        public void on(String text, Acknowledgement acknowledgement) {}
    }

    static class Manual {
        @Idempotent(key = "#message.payload")
        @SqsListener(value = "paid", acknowledgementMode = "MANUAL")
        public void on(org.springframework.messaging.Message<String> message) {}
    }

    @Test
    void batchesAndManualAcknowledgementFailTheStart() {
        assertThatThrownBy(App.of(Batch.class)::start).hasStackTraceContaining("Take one message");
        assertThatThrownBy(App.of(Acknowledging.class)::start).hasStackTraceContaining("Let the container");
        assertThatThrownBy(App.of(Manual.class)::start).hasStackTraceContaining("Let the container");
    }
}
