package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.support.Futures;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.FailedBatchProcessor;
import org.springframework.kafka.listener.SeekUtils;

/**
 * Advice around the application's error handler and after-rollback processor. It keeps records that are given back from
 * reaching them, so that no retry is used up. Outside a transaction the container keeps those records, polls with its
 * partitions paused, and delivers them again. In one, the consumer seeks back.
 */
record Redelivery(KafkaAdvice listener) implements MethodInterceptor {

    private static final LogAccessor log = new LogAccessor(Redelivery.class);

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        ConsumerState state = listener.state();
        Deferred last = state.deferred;
        // The container asks these two just before and just after it hands a failure over.
        if (last != null && name.equals("seeksAfterHandling")) {
            return false;
        }
        if (last != null && name.equals("isAckAfterHandle")) {
            state.deferred = null;
            return last.committable;
        }
        if (state.keepsOffset && name.equals("isAckAfterHandle")) {
            state.keepsOffset = false;
            return false;
        }
        Exception failure = argument(call, Exception.class);
        Deferred deferred = failure == null ? null : cause(failure, Deferred.class);
        if (deferred == null) {
            if (failure != null && name.startsWith("handleBatch")) {
                ConsumerRecord<?, ?> refused = refusedIn(failure);
                return refused == null || call.getThis() instanceof FailedBatchProcessor
                        ? retryBatch(call)
                        : handleAlone(call, refused);
            }
            return failure != null && name.startsWith("process") ? afterRollback(call, state) : call.proceed();
        }
        return switch (name) {
            case "handleOne" -> false;
            case "handleBatchAndReturnRemaining" -> restOfPoll(call, deferred);
            case "handleRemaining", "handleBatch" -> throw seekBack(call, deferred);
            case "process", "processBatch" -> {
                seek(call, recordsOf(call));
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

    /** The one record of a batch that was refused, if that is the failure. */
    private static @Nullable ConsumerRecord<?, ?> refusedIn(Throwable failure) {
        BatchListenerFailedException blame = cause(failure, BatchListenerFailedException.class);
        return blame == null || cause(failure, NotRetryable.class) == null ? null : blame.getRecord();
    }

    /**
     * Gives a handler the refused record alone. Given the whole batch, it would drop the later records, which have not
     * run.
     */
    @SuppressWarnings("deprecation") // Kafka 3 has no other constructor.
    private static @Nullable Object handleAlone(MethodInvocation call, ConsumerRecord<?, ?> refused) throws Throwable {
        List<ConsumerRecord<?, ?>> later = recordsOf(call)
                .dropWhile(record -> !RecordIds.placeOf(record).equals(RecordIds.placeOf(refused)))
                .skip(1)
                .toList();
        seek(call, later.stream());
        call.getArguments()[1] = new ConsumerRecords<>(Map.of(ConsumerState.partitionOf(refused), List.of(refused)));
        Object remaining;
        try {
            remaining = call.proceed();
        } catch (RuntimeException failure) {
            throw seekBack(call, failure);
        }
        if (remaining instanceof ConsumerRecords<?, ?> again && !again.isEmpty()) {
            seek(call, recordsOf(call));
        } else if (later.isEmpty()) {
            return remaining;
        }
        throw new KafkaException("The rest of the batch will be delivered again", KafkaException.Level.DEBUG, null);
    }

    /**
     * Spring's processor never gives a batch up, and does not commit a record that it skips. Either would have a parked
     * record parked again.
     */
    private @Nullable Object afterRollback(MethodInvocation call, ConsumerState state) throws Throwable {
        // Spring Kafka 3.1 has no processBatch. It marks a batch as not recoverable.
        boolean batch = call.getMethod().getName().equals("processBatch")
                || Boolean.FALSE.equals(argument(call, Boolean.class));
        List<ConsumerRecord<?, ?>> failed =
                recordsOf(call).limit(batch ? Long.MAX_VALUE : 1).toList();
        if (failed.isEmpty() || !failed.stream().allMatch(state::hasParked)) {
            return call.proceed();
        }
        if (!batch && listener.parking.usesBindingsTopic()) {
            // The binder's processor would send a second copy to that topic.
            seek(call, recordsOf(call).skip(1));
        } else if (!batch) {
            call.proceed();
        }
        Consumer<?, ?> consumer = Objects.requireNonNull(argument(call, Consumer.class));
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        failed.stream()
                .filter(record -> consumer.position(ConsumerState.partitionOf(record)) > record.offset())
                .forEach(record ->
                        offsets.put(ConsumerState.partitionOf(record), new OffsetAndMetadata(record.offset() + 1)));
        consumer.commitSync(offsets);
        return null;
    }

    /**
     * A handler may retry the listener itself, and drops the batch if that keeps throwing. A hold ends those retries.
     */
    private @Nullable Object retryBatch(MethodInvocation call) throws Throwable {
        @Nullable Object[] arguments = call.getArguments();
        Runnable again = (Runnable) Objects.requireNonNull(arguments[arguments.length - 1]);
        arguments[arguments.length - 1] = (Runnable) () -> {
            try {
                again.run();
            } catch (RuntimeException failure) {
                if (refusedIn(failure) != null || cause(failure, Deferred.class) != null) {
                    throw new Halted(failure);
                }
                throw failure;
            }
        };
        try {
            return call.proceed();
        } catch (Halted halted) {
            listener.state().deferred = null;
            throw seekBack(call, halted);
        }
    }

    /** The exception keeps the container from committing the records. */
    private static KafkaException seekBack(MethodInvocation call, Throwable why) {
        seek(call, recordsOf(call));
        return new KafkaException("The records will be delivered again", KafkaException.Level.DEBUG, why);
    }

    private static Stream<ConsumerRecord<?, ?>> recordsOf(MethodInvocation call) {
        Iterable<?> records = Objects.requireNonNull(argument(call, Iterable.class));
        return StreamSupport.stream(records.spliterator(), false).map(record -> (ConsumerRecord<?, ?>) record);
    }

    private static void seek(MethodInvocation call, Stream<ConsumerRecord<?, ?>> records) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        records.forEach(record -> offsets.putIfAbsent(ConsumerState.partitionOf(record), record.offset()));
        SeekUtils.seekPartitions(Objects.requireNonNull(argument(call, Consumer.class)), offsets, log);
    }

    private static <T> @Nullable T argument(MethodInvocation call, Class<T> type) {
        return first(Arrays.stream(call.getArguments()), type);
    }

    static <T> @Nullable T cause(Throwable failure, Class<T> type) {
        return first(Futures.causes(failure), type);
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
