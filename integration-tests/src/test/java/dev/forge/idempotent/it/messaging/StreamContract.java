package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.AppProcess;
import dev.forge.idempotent.it.support.Feature;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.stream.binder.AbstractMessageChannelBinder;
import org.springframework.cloud.stream.binder.BinderCustomizer;
import org.springframework.cloud.stream.function.StreamBridge;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.stereotype.Component;

/**
 * What holds with the Kafka and RabbitMQ binders. A binding has Stream's three attempts and no dead-letter queue, unless
 * its test says so. Its destination and its group are both {@code ${q}-name}.
 */
abstract class StreamContract<B extends Broker> extends BrokerTest<B> {

    static final String STREAM = "spring.cloud.stream.";
    private static final String KEY = "#p0.split(':')[0]";
    private static final String MESSAGE_KEY = "#p0.payload.split(':')[0]";

    /** Each destination, and the functions that read it. */
    private static final Map<String, String> BINDINGS = Map.of(
            "id", "byId",
            "key", "byKey",
            "plain", "plain",
            "dlq", "buried",
            "manual", "manual",
            "composed", "price|ship",
            "request", "reply",
            "replies", "collect",
            "order", "order",
            "part", "part");

    private final String binder;

    StreamContract(B broker, String binder) {
        super(broker, List.of(), Functions.class, ByKey.class, Orders.class, Pipeline.class);
        this.binder = binder;
    }

    /** Gives the binding {@code buried-in-0} a dead-letter queue, and puts {@code manual-in-0} in manual mode. */
    abstract App.Builder configure(App.Builder application);

    /** Waits for the message in the place where the starter parks, and gives its error's code. */
    abstract String awaitParked(String destination, String message);

    /** Waits for the message in the binding's own dead-letter queue, and checks that nothing is parked. */
    abstract void awaitDeadLetter(String destination, String message);

    /** Has the binding's dead-letter queue take no message, until the result is run. */
    abstract Runnable blockDeadLetters(String destination);

    abstract void acknowledge(MessageHeaders headers) throws Exception;

    abstract boolean isAcknowledged(String destination, String binding);

    @Override
    App.Builder application(Class<?>... sources) {
        App.Builder application = configure(super.application(sources))
                .with(Feature.STREAM)
                .property(STREAM + "default-binder", binder)
                .property(STREAM + "default.content-type", "text/plain")
                .property(STREAM + "default.consumer.back-off-initial-interval", 1)
                .property(STREAM + "bindings.reply-out-0.destination", "${q}-replies")
                .property(STREAM + "bindings.order-out-0.destination", "${q}-part")
                .property("spring.cloud.function.definition", String.join(";", BINDINGS.values()));
        BINDINGS.forEach((name, functions) -> bind(application, name, functions));
        return application;
    }

    private static App.Builder bind(App.Builder application, String name, String functions) {
        String binding = STREAM + "bindings." + functions.replace("|", "") + "-in-0.";
        return application
                .property(binding + "destination", "${q}-" + name)
                .property(binding + "group", "${q}-" + name);
    }

    /** Another application, with one binding on destinations of its own. */
    App.Builder alone(String own, String functions, Class<?>... more) {
        return bind(application(more), "key", functions)
                .property("q", own)
                .property("spring.cloud.function.definition", functions);
    }

    /** Waits until what was sent before is dealt with. */
    private void flush(String name) {
        String last = message();
        send(name, last);
        probe.awaitRuns(last, 1);
    }

    static boolean isBoot4() {
        return ListenerContract.isBoot4();
    }

    @Test
    void pipelineDoesTheSameWorkAsWithoutTheStarter() {
        String own = Probe.unique();
        try (App unused = Pipeline.withoutStarter(application(Functions.class, Orders.class, Pipeline.class))
                .property("q", own)
                .property("spring.cloud.function.definition", "order;part")
                .bean("probe", probe)
                .start()) {
            Pipeline.assertSameWork(probe, order -> broker.send(own + "-order", order), order -> send("order", order));
        }
    }

    @Test
    void lambdaWithNoKeyRunsOnceForEachMessage() {
        probe.loseAcknowledgement(text);
        StreamBridge bridge = app.bean(StreamBridge.class);
        bridge.send(queue("id"), text);
        bridge.send(queue("id"), text);
        probe.awaitDeliveries(text, 3);
        flush("id");
        assertThat(probe.runs(text)).isEqualTo(2);
    }

    @Test
    void resendRunsOnceAndAFailureRunsAgain() {
        probe.failOnce(text);
        send("key", text, text, text);
        flush("key");
        assertThat(probe.deliveries(text)).isEqualTo(4);
        assertThat(probe.runs(text)).isEqualTo(2);
    }

    @Test
    void holdUsesUpNoAttempt() {
        sendWhileBusy("key", 5, text);
        probe.awaitRuns(text, 1);
    }

    @Test
    void refusalIsParkedAtOnce() {
        String conflict = text + "0";
        send("key", text, conflict);
        assertThat(awaitParked(queue("key"), conflict)).isEqualTo("conflict");
        flush("key");
        assertThat(probe.deliveries(conflict)).isOne();
        assertThat(probe.runs(conflict)).isZero();
    }

    @Test
    void refusalTakesTheBindingsDeadLetterQueueAlone() {
        String keyless = ":" + Probe.unique();
        send("dlq", keyless);
        flush("dlq");
        awaitDeadLetter(queue("dlq"), keyless);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void refusalThatTheDeadLetterQueueDoesNotTakeIsHeldUntilItDoes(CapturedOutput log) {
        String keyless = ":" + Probe.unique();
        Runnable unblock = blockDeadLetters(queue("dlq"));
        try {
            send("dlq", keyless, text);
            Probe.soon().until(() -> probe.runs(text) > 0 || log.getAll().contains("cannot be parked in"));
            assertThat(probe.runs(text)).as("runs of the next message").isZero();
        } finally {
            unblock.run();
        }
        probe.awaitRuns(text, 1);
        awaitDeadLetter(queue("dlq"), keyless);
    }

    @Test
    void messageOfAFunctionWithNoAnnotationIsAParentAndIsParked() {
        Elsewhere service = app.bean(Elsewhere.class);
        String credit = message();
        Runnable add = () -> service.add(credit, () -> probe.run(credit));
        probe.nextRun(text, () -> {
            add.run();
            probe.nextRun(text, add);
            throw new IllegalStateException("The test fails after the credit");
        });
        String keyless = ":" + Probe.unique();
        probe.everyRun(keyless, () -> service.pay(keyless, () -> {}));
        send("plain", text, keyless);
        assertThat(awaitParked(queue("plain"), keyless)).isEqualTo("key_missing");
        assertThat(probe.runs(text)).isEqualTo(2);
        assertThat(probe.runs(credit)).isOne();
    }

    @Test
    void manualModeAcknowledgesADuplicate() {
        app.bean(Functions.class).acknowledger = headers -> {
            try {
                acknowledge(headers);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
        send("manual", text, text);
        probe.awaitDeliveries(text, 2);
        Probe.soon().until(() -> isAcknowledged(queue("manual"), "manual-in-0"));
        assertThat(probe.runs(text)).isOne();
    }

    @Test
    void nextFunctionIsNotCalledForAHeldMessageAndGetsTheResultOfADuplicate() {
        sendWhileBusy("composed", 2, text, text);
        probe.awaitRuns("shipped " + text, 2);
        assertThat(probe.runs(text)).isOne();
        assertThat(probe.runs("shipped null")).isZero();
    }

    @Test
    void duplicateSendsTheSameOutputAgain() {
        send("request", text, text);
        probe.awaitRuns("receipt " + text + " run 1", 2);
        assertThat(probe.runs(text)).isOne();
    }

    @Test
    @SuppressWarnings("unchecked")
    void directCallIsAPlainCallAndTheApplicationsCustomizerStays() {
        Consumer<String> lambda = app.context().getBean("buried", Consumer.class);
        lambda.accept(text);
        assertThatThrownBy(() -> lambda.accept(text)).isInstanceOf(IdempotentException.Duplicate.class);
        assertThat(app.bean(Functions.class).customized).contains(queue("id"));
    }

    @Test
    @EnabledIf("isBoot4")
    void routedFunctionIsGuardedInEachAnonymousGroup() {
        String own = Probe.unique();
        App.Builder routed = alone(own, "functionRouter", Functions.class)
                .property(STREAM + "bindings.functionRouter-in-0.group", "")
                .property(STREAM + "kafka.default.consumer.start-offset", "earliest")
                .property(STREAM + "rabbit.default.consumer.queue-name-group-only", false)
                .property("spring.cloud.function.routing-expression", "'byId'")
                .bean("probe", probe);
        try (App first = routed.start();
                App unused = routed.start()) {
            probe.loseAcknowledgement(text);
            first.bean(StreamBridge.class).send(own + "-key", text);
            probe.awaitDeliveries(text, 3);
            probe.awaitRuns(text, 2);
        }
        assertThat(probe.runs(text)).isEqualTo(2);
    }

    @Test
    @EnabledIf("isBoot4")
    void anotherConsumerFinishesTheMessageOfOneThatWasKilled() {
        String own = Probe.unique();
        broker.create(own + "-key");
        broker.send(own + "-key", text);
        App.Builder doomed = alone(own, "byId", Functions.class, ListenerContract.Hanging.class)
                .property("text", text)
                .property("idempotent.lease", "2s");
        try (AppProcess victim = doomed.spawn()) {
            Probe.soon().until(() -> victim.log().contains(ListenerContract.Hanging.BUSY));
            victim.kill();
        }
        try (App unused =
                alone(own, "byId", Functions.class).bean("probe", probe).start()) {
            probe.awaitRuns(text, 1);
        }
    }

    @Component("byKey")
    static class ByKey implements Consumer<Message<String>> {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = "#message.payload.split(':')[0]", waitFor = "${hold}")
        @Override
        public void accept(Message<String> message) {
            probe.run(message.getPayload());
        }
    }

    static class Functions {
        final Queue<String> customized = new ConcurrentLinkedQueue<>();
        volatile Consumer<MessageHeaders> acknowledger;

        /** All of its lambdas have one class. */
        private static Consumer<String> running(Probe probe) {
            return probe::run;
        }

        @Bean
        @Idempotent
        Consumer<String> byId(Probe probe) {
            return running(probe);
        }

        @Bean
        @Idempotent(key = KEY)
        Consumer<String> buried(Probe probe) {
            return running(probe);
        }

        @Bean
        Consumer<String> plain(Probe probe) {
            return running(probe);
        }

        @Bean
        @Idempotent(key = MESSAGE_KEY)
        Consumer<Message<String>> manual(Probe probe) {
            return message -> {
                probe.run(message.getPayload());
                acknowledger.accept(message.getHeaders());
            };
        }

        @Bean
        @Idempotent(name = Elsewhere.PAY, key = KEY, waitFor = "${hold}")
        Function<String, String> price(Probe probe) {
            return text -> {
                probe.run(text);
                return text;
            };
        }

        @Bean
        Consumer<String> ship(Probe probe) {
            return text -> probe.run("shipped " + text);
        }

        @Bean
        @Idempotent(key = MESSAGE_KEY)
        Function<Message<String>, Message<String>> reply(Probe probe) {
            return request -> {
                probe.run(request.getPayload());
                return MessageBuilder.withPayload("receipt " + request.getPayload())
                        .copyHeaders(request.getHeaders())
                        .setHeader("run", probe.runs(request.getPayload()))
                        .build();
            };
        }

        @Bean
        Consumer<Message<String>> collect(Probe probe) {
            return reply ->
                    probe.run(reply.getPayload() + " run " + reply.getHeaders().get("run"));
        }

        @Bean
        BinderCustomizer customizer() {
            return (binder, name) -> ((AbstractMessageChannelBinder<?, ?, ?>) binder)
                    .setConsumerEndpointCustomizer((endpoint, destination, group) -> customized.add(destination));
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor functionCalls(ObjectProvider<Probe> probe) {
            var advisor = new NameMatchMethodPointcutAdvisor(
                    (MethodInterceptor) call -> probe.getObject().around(call));
            advisor.setMappedNames("accept", "apply");
            advisor.setClassFilter(type ->
                    type.getEnclosingClass() == Orders.class || type == ByKey.class || Proxy.isProxyClass(type));
            advisor.setOrder(Ordered.HIGHEST_PRECEDENCE + 2);
            return advisor;
        }
    }

    @Import({Orders.Order.class, Orders.Part.class})
    static class Orders {

        @Component("order")
        static class Order implements Function<Message<String>, List<Message<String>>> {

            @Autowired
            Pipeline pipeline;

            @Idempotent
            @Override
            public List<Message<String>> apply(Message<String> order) {
                return pipeline.order(order.getPayload()).stream()
                        .map(part -> MessageBuilder.withPayload(part)
                                .copyHeaders(order.getHeaders())
                                .build())
                        .toList();
            }
        }

        @Component("part")
        static class Part implements Consumer<Message<String>> {

            @Autowired
            Pipeline pipeline;

            @Autowired
            ObjectProvider<StreamBridge> bridge;

            @Value("${q}-part")
            String parts;

            @Idempotent
            @Override
            public void accept(Message<String> part) {
                pipeline.part(part.getPayload(), () -> bridge.getObject().send(parts, part));
            }
        }
    }
}
