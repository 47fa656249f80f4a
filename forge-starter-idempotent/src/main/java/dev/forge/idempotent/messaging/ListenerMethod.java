package dev.forge.idempotent.messaging;

import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.spi.SetUpFault;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.messaging.Message;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** A guarded method that a container calls: where its payload is, and whether it can be made safe. */
public final class ListenerMethod {

    private static final Pattern FUNCTION = Pattern.compile("java\\.util\\.function\\.(Bi)?(Consumer|Function)");

    final GuardedMethod guarded;
    final PayloadParameter payload;
    final boolean isFunction;
    final Type storedType;
    private final List<MethodParameter> parameters;
    private final AtomicBoolean warned = new AtomicBoolean();

    /** In a batch, these arguments have an element for each message. */
    private final int[] lists;

    /**
     * The most items that the method is given at once. It is halved while an item that a guarded service refuses is
     * sought. Consumers share it, and a race between them only slows that search.
     */
    private volatile int batchLimit = Integer.MAX_VALUE;

    ListenerMethod(GuardedMethod guarded) {
        this.guarded = guarded;
        this.parameters = List.of(new AnnotatedMethod(guarded.method()).getMethodParameters());
        this.payload = new PayloadParameter(guarded);
        this.storedType = StoredMessage.typeOf(guarded.resultType());
        this.isFunction = isFunction(guarded);
        this.lists = parameters.stream()
                .filter(parameter -> isList(parameter.getParameterType()))
                .mapToInt(MethodParameter::getParameterIndex)
                .toArray();
    }

    /** Whether it is the method of a {@code Consumer} or {@code Function}, which Spring Cloud Stream can bind. */
    public static boolean isFunction(GuardedMethod guarded) {
        return interfacesOf(guarded).anyMatch(FUNCTION.asMatchPredicate());
    }

    /** The names of the bean's interfaces that have a method like this one. */
    public static Stream<String> interfacesOf(GuardedMethod guarded) {
        return ClassUtils.getAllInterfacesForClassAsSet(guarded.beanClass()).stream()
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(method -> method.getName().equals(guarded.method().getName())
                        && method.getParameterCount() == guarded.method().getParameterCount())
                .map(method -> method.getDeclaringClass().getName());
    }

    private static boolean isList(Class<?> type) {
        return type == List.class || type == Collection.class;
    }

    /** Fails the start if the fault is there. */
    public void refuseIf(boolean fault, String causeAndRemedy) {
        if (fault) {
            throw new SetUpFault("@Idempotent cannot work on " + label() + ": " + causeAndRemedy, null);
        }
    }

    /** Checks what holds for every broker, and follows the transactions that the container starts around the method. */
    public void check(boolean batch, @Nullable Object transactionManager) {
        boolean async = Stream.of(guarded.method(), guarded.beanClass())
                .anyMatch(element -> AnnotatedElementUtils.hasAnnotation(element, Async.class));
        refuseIf(
                async || guarded.style() != ReturnType.Style.VALUE,
                "its work goes on after it has returned, so a message could be acknowledged although it failed. Do the"
                        + " work before returning, or acknowledge manually from the thread that does it.");
        refuseIf(
                guarded.annotation().source() != KeySource.AUTO && !guarded.hasBusinessKey(),
                "a message has no HTTP header to take a key or token from. Remove source.");
        refuseIf(
                !batch && guarded.readsItem(),
                "it reads #item, but its container delivers no batches. Turn batches on, or use a parameter.");
        if (batch) {
            refuseIf(
                    !isList(payload.type()) || parameters.stream().anyMatch(PayloadParameter::isAllHeaders),
                    "duplicates can only be taken out of a list. Take the batch as one List of payloads or messages.");
            refuseIf(
                    !guarded.annotation().key().isEmpty() && !guarded.readsItem(),
                    "each message of a batch needs a key of its own. Use #item in key.");
            refuseIf(
                    isLock(),
                    "Mode.EXCLUSIVE cannot lock the messages of a batch in turn. Remove it, or turn batches off.");
            refuseIf(
                    guarded.annotation().ledger(),
                    "the ledger records one call, not the items of a batch. Turn batches off, or call a guarded method"
                            + " with ledger = true for each item.");
            refuseIf(
                    transactionManager != null,
                    "a transaction cannot commit part of a batch. Turn batches off, or give the listener a container factory"
                            + " with no transaction manager.");
        }
        if (transactionManager != null) {
            CommitListener.follow(transactionManager, this);
        }
    }

    /** Checks that the method can reach the object that acknowledges, since it is not done before that. */
    public void checkManual(Class<?> acknowledger) {
        refuseIf(
                isFunction && payload.type() != Message.class,
                "its container is in manual mode, but it takes no Message, whose headers it needs to acknowledge. Take"
                        + " one, or let the container acknowledge.");
        refuseIf(
                !isFunction
                        && parameters.stream()
                                .noneMatch(parameter -> parameter.getParameterType() == acknowledger
                                        || parameter.getParameterType() == Message.class
                                        || PayloadParameter.isAllHeaders(parameter)),
                "its container is in manual mode, but it has no " + acknowledger.getSimpleName()
                        + " parameter to acknowledge with. Add one, or let the container acknowledge.");
    }

    void warnOfNoId() {
        if (warned.compareAndSet(false, true)) {
            LogFactory.getLog(ListenerMethod.class)
                    .warn(label()
                            + " got a message with no id, so it cannot tell a redelivery from a second send, and runs both."
                            + " Have the producer give each message an id, or set key on @Idempotent.");
        }
    }

    int batchLimit() {
        return batchLimit;
    }

    void limitBatches(long items) {
        batchLimit = (int) Math.min(items, Integer.MAX_VALUE);
    }

    boolean is(GuardedMethod method) {
        return guarded.beanClass() == method.beanClass() && guarded.method().equals(method.method());
    }

    String label() {
        return guarded.label();
    }

    boolean isLock() {
        return guarded.annotation().mode() == Mode.EXCLUSIVE;
    }

    boolean returnsPrimitive() {
        Class<?> type = guarded.method().getReturnType();
        return type.isPrimitive() && type != void.class;
    }

    /** Whether its value may be given to the next function of a composition. */
    boolean mayFeedNextFunction() {
        return isFunction && guarded.method().getReturnType() != void.class;
    }

    Duration patience(Delivery delivery) {
        return delivery.patience(
                guarded.policy().waitFor(), !guarded.annotation().waitFor().isEmpty());
    }

    void checkSize(@Nullable Object[] arguments, int messages) {
        refuseIf(
                payload.itemsIn(arguments).size() != messages,
                "its list does not have one item for each message. Use a converter that keeps them in step.");
    }

    /** The arguments for these messages of a batch alone. Lists of headers stay in step with the payloads. */
    @Nullable
    Object[] only(List<Integer> indexes, @Nullable Object[] arguments) {
        @Nullable Object[] kept = arguments.clone();
        int size = payload.itemsIn(arguments).size();
        for (int list : lists) {
            if (arguments[list] instanceof List<?> all && all.size() == size) {
                List<@Nullable Object> some = new ArrayList<>(indexes.size());
                indexes.forEach(index -> some.add(all.get(index)));
                kept[list] = some;
            }
        }
        return kept;
    }
}
