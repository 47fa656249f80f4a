package dev.forge.idempotent.messaging.generic;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.messaging.PayloadParameter;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.support.Supertypes;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.Assert;

/**
 * One rule for the listeners that have no hook in their container. Such a method can tell its container only "done", by
 * returning, or "failed", which uses up a delivery attempt. So it returns for a finished key, and waits for a busy one.
 */
final class GenericListenerIntegration implements Integration, SmartLifecycle {

    private static final Duration UNLIMITED = Duration.ofDays(365);
    private static final Pattern ACKNOWLEDGER = Pattern.compile(".*Acknowledge?ment|com\\.rabbitmq\\.client\\.Channel");

    private final ApplicationContext context;
    private final StreamFunctions functions;
    private volatile CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private volatile boolean running;

    GenericListenerIntegration(ApplicationContext context) {
        this.context = context;
        this.functions = new StreamFunctions(context);
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        Idempotent annotation = method.annotation();
        if (resolve(annotation.enabled()).equalsIgnoreCase("false")) {
            return next;
        }
        ListenerKind marked = ListenerKind.of(method);
        ListenerKind kind = marked == null ? functions.kindOf(method) : marked;
        if (kind == null) {
            return next;
        }
        PayloadParameter payload = new PayloadParameter(method);
        Assert.isTrue(
                !Supertypes.isAny(payload.type(), "org.reactivestreams.Publisher")
                        && method.style() != ReturnType.Style.FLUX,
                "it takes or returns a stream, which has no one key and no one end. Handle one event in each call.");
        Assert.isTrue(
                method.hasBusinessKey(),
                "this kind of listener is given no message id, so two equal events would count as one. Set key to an"
                        + " id in the event.");
        Assert.isTrue(
                method.style() != ReturnType.Style.FUTURE
                        || method.method().getReturnType().isAssignableFrom(CompletableFuture.class),
                "a wait for its key cannot be handed back as a future of this class. Return a CompletableFuture.");
        if (kind.isMessage()) {
            Assert.isTrue(
                    !Supertypes.isAny(
                            payload.type(), Collection.class.getName(), "org.apache.pulsar.client.api.Messages"),
                    "duplicates cannot be taken out of this listener's batches. Take one message in each call, or use"
                            + " IdempotentTemplate.executeEach.");
            Assert.isTrue(
                    !isManual(method),
                    "it acknowledges manually, so a skipped duplicate would never be acknowledged, and a message that"
                            + " it gives back would count as done. Let the container acknowledge.");
        }
        Policy policy = method.policy();
        boolean limited = kind == ListenerKind.EVENT_IN_PUBLISHER
                || (kind != ListenerKind.DROPPED_MESSAGE
                        && !annotation.waitFor().isEmpty());
        Duration patience = limited ? policy.lease().plus(policy.waitFor()) : UNLIMITED;
        return (invocation, entry) -> entry == EntryPoint.PLAIN
                ? new ListenerCall(method, kind, payload, invocation, patience, stopped).run(next)
                : next.invoke(invocation, entry);
    }

    private boolean isManual(GuardedMethod method) {
        return Stream.of(method.method().getParameterTypes())
                        .map(Class::getName)
                        .anyMatch(ACKNOWLEDGER.asMatchPredicate())
                || ListenerKind.annotationsOf(method.method()).stream()
                        .flatMap(annotation -> Stream.of("ackMode", "acknowledgementMode")
                                .flatMap(attribute -> annotation.getValue(attribute).stream()))
                        .anyMatch(mode -> resolve(mode.toString()).equalsIgnoreCase("manual"))
                || functions.isManual(method);
    }

    private String resolve(String text) {
        return context.getEnvironment().resolvePlaceholders(text).strip();
    }

    /**
     * Waits end after the containers have stopped and given their messages back, and before the engine drains. A
     * container that still ran would take the refusal for a failure, and could use up the message's last attempt.
     */
    @Override
    public int getPhase() {
        return 2;
    }

    @Override
    public void start() {
        if (stopped.isDone()) {
            stopped = new CompletableFuture<>();
        }
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        stopped.complete(true);
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
