package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.rocketmq.common.message.MessageExt;
import org.awaitility.core.ConditionFactory;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.messaging.Message;

/** Counts what listeners are given and what they do. A message's text is its business key, a colon and its details. */
final class Probe {

    static final String KEY = "#text.split(':')[0]";
    static final String ITEM_KEY = "#item.split(':')[0]";

    /** Each call that a container made, whether or not the method ran. */
    final Queue<String> deliveries = new ConcurrentLinkedQueue<>();

    /** The deliveries that ended without an exception. */
    final Queue<String> consumed = new ConcurrentLinkedQueue<>();

    final Queue<String> runs = new ConcurrentLinkedQueue<>();
    final Queue<String> deadLetters = new ConcurrentLinkedQueue<>();
    private final Map<String, Runnable> during = new ConcurrentHashMap<>();
    private final Set<String> lostAcknowledgements = ConcurrentHashMap.newKeySet();

    static String unique() {
        return "m" + UUID.randomUUID().toString().replace("-", "");
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofSeconds(60)).pollInterval(Duration.ofMillis(20));
    }

    void run(String text) {
        runs.add(text);
        Runnable once = during.remove(text);
        if (once != null) {
            once.run();
        }
    }

    /** Does this in the next run of the message. */
    void nextRun(String text, Runnable action) {
        during.put(text, action);
    }

    void everyRun(String text, Runnable action) {
        nextRun(text, () -> {
            everyRun(text, action);
            action.run();
        });
    }

    void failOnce(String text) {
        nextRun(text, () -> {
            throw new IllegalStateException("The test fails " + text);
        });
    }

    /** Fails the next delivery after the guard has finished with it, so that the broker delivers it again. */
    void loseAcknowledgement(String text) {
        lostAcknowledgements.add(text);
    }

    int runs(String text) {
        return Collections.frequency(runs, text);
    }

    int deliveries(String text) {
        return Collections.frequency(deliveries, text);
    }

    int deadLetters(String text) {
        return Collections.frequency(deadLetters, text);
    }

    void awaitRuns(String text, int count) {
        soon().untilAsserted(() -> assertThat(runs(text)).as("runs").isEqualTo(count));
    }

    void awaitDeliveries(String text, int least) {
        soon().untilAsserted(() -> assertThat(deliveries(text)).as("deliveries").isGreaterThanOrEqualTo(least));
    }

    void awaitDeadLetter(String text) {
        soon().untilAsserted(
                        () -> assertThat(deadLetters(text)).as("dead letters").isOne());
    }

    Object around(MethodInvocation call) throws Throwable {
        Object first =
                call.getArguments()[0] instanceof Message<?> message ? message.getPayload() : call.getArguments()[0];
        if (first instanceof MessageExt raw) {
            first = new String(raw.getBody(), StandardCharsets.UTF_8);
        }
        (first instanceof List<?> batch ? batch : Collections.singletonList(first))
                .forEach(item -> deliveries.add(String.valueOf(item)));
        Object reply = call.proceed();
        if (lostAcknowledgements.remove(String.valueOf(first))) {
            throw new IllegalStateException("The test loses an acknowledgement");
        }
        consumed.add(String.valueOf(first));
        return reply;
    }

    /** Watches methods whose names begin with "on", from outside the guard. */
    static class Watching {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor deliveries(ObjectProvider<Probe> probe) {
            var advisor = new NameMatchMethodPointcutAdvisor(
                    (MethodInterceptor) call -> probe.getObject().around(call));
            advisor.setMappedName("on*");
            advisor.setClassFilter(type -> type.getPackage() == Probe.class.getPackage()
                    && !type.getSimpleName().equals("DeadLetters"));
            advisor.setOrder(Ordered.HIGHEST_PRECEDENCE + 2);
            return advisor;
        }
    }
}
