package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.call.Causes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.SeekUtils;

/**
 * Stands before the application's error handler and after-rollback processor, and keeps deferred records from them, so
 * that no retry is used up. Outside a transaction the container keeps those records, polls with its partitions paused,
 * and delivers them again. In one, the consumer seeks back.
 */
final class Redelivery implements MethodInterceptor {

    private static final LogAccessor log = new LogAccessor(Redelivery.class);

    private final ListenerAdvice listener;

    Redelivery(ListenerAdvice listener) {
        this.listener = listener;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        Member member = listener.member();
        Deferred last = member.deferred;
        // The container asks these two just before and just after it hands a failure over.
        if (last != null && name.equals("seeksAfterHandling")) {
            return false;
        }
        if (last != null && name.equals("isAckAfterHandle")) {
            member.deferred = null;
            return last.committable;
        }
        Exception failure = argument(call, Exception.class);
        Deferred deferred = failure == null ? null : cause(failure, Deferred.class);
        if (deferred == null) {
            return name.startsWith("handleBatch") ? retryBatch(call) : call.proceed();
        }
        return switch (name) {
            case "handleOne" -> false;
            case "handleBatchAndReturnRemaining" -> restOfPoll(call, deferred);
            case "handleRemaining", "handleBatch" -> throw seekBack(call, deferred);
            case "process", "processBatch" -> {
                seekBack(call);
                yield null;
            }
            default -> call.proceed();
        };
    }

    @SuppressWarnings("unchecked") // The records' types are never used.
    private static Object restOfPoll(MethodInvocation call, Deferred deferred) {
        return deferred.restOf(
                (ConsumerRecords<Object, Object>) Objects.requireNonNull(argument(call, ConsumerRecords.class)));
    }

    /** A handler may call the listener again by itself, and gives the whole batch up if that keeps throwing. */
    private @Nullable Object retryBatch(MethodInvocation call) throws Throwable {
        @Nullable Object[] arguments = call.getArguments();
        Runnable again = (Runnable) Objects.requireNonNull(arguments[arguments.length - 1]);
        arguments[arguments.length - 1] = (Runnable) () -> {
            try {
                again.run();
            } catch (RuntimeException failure) {
                boolean oneRecord = cause(failure, BatchListenerFailedException.class) != null
                        && cause(failure, NotRetryable.class) != null;
                if (oneRecord || cause(failure, Deferred.class) != null) {
                    throw new Halted(failure);
                }
                throw failure;
            }
        };
        try {
            return call.proceed();
        } catch (Halted halted) {
            listener.member().deferred = null;
            throw seekBack(call, halted);
        }
    }

    /** The exception keeps the container from committing the records. */
    private static KafkaException seekBack(MethodInvocation call, Throwable why) {
        seekBack(call);
        return new KafkaException("The records will be delivered again", KafkaException.Level.DEBUG, why);
    }

    private static void seekBack(MethodInvocation call) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        Iterable<?> records = Objects.requireNonNull(argument(call, Iterable.class));
        for (Object each : records) {
            ConsumerRecord<?, ?> record = (ConsumerRecord<?, ?>) each;
            offsets.putIfAbsent(Member.partitionOf(record), record.offset());
        }
        SeekUtils.seekPartitions(Objects.requireNonNull(argument(call, Consumer.class)), offsets, log);
    }

    private static <T> @Nullable T argument(MethodInvocation call, Class<T> type) {
        return first(Arrays.stream(call.getArguments()), type);
    }

    static <T> @Nullable T cause(Throwable failure, Class<T> type) {
        return first(Causes.of(failure), type);
    }

    private static <T> @Nullable T first(Stream<?> values, Class<T> type) {
        return values.filter(type::isInstance).map(type::cast).findFirst().orElse(null);
    }

    /** An error, because the handler's loop catches every exception. */
    private static final class Halted extends Error {

        private static final long serialVersionUID = 1;

        Halted(Throwable cause) {
            super(null, cause, false, false);
        }
    }
}
