package dev.forge.idempotent.messaging;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Supertypes;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.messaging.Message;

/** Presents one message to the guard as a call. */
final class MessageEntry implements EntryPoint {

    final Envelope envelope;
    final int index;
    final Call call;
    private final Delivery delivery;
    private final ListenerMethod method;
    private final @Nullable Object payload;
    private final HoldTimer holdTimer;

    /** Makes the key, or throws {@code key_missing} or {@code key_invalid}. */
    MessageEntry(
            Delivery delivery,
            ListenerMethod method,
            @Nullable Object[] arguments,
            int index,
            Envelope envelope,
            HoldTimer holdTimer) {
        this.holdTimer = holdTimer;
        this.delivery = delivery;
        this.method = method;
        this.index = index;
        this.envelope = envelope;
        GuardedMethod guarded = method.guarded;
        if (delivery.isBatch()) {
            payload = method.payload.itemsIn(arguments).get(index);
            call = guarded.beginItem(method.only(List.of(index), arguments), forKey(payload), this);
        } else {
            payload = method.payload.in(arguments);
            call = guarded.begin(
                    isTombstone() ? Stream.of(arguments).map(this::forKey).toArray() : arguments, this);
        }
        if (envelope.id == null && !guarded.hasBusinessKey() && !method.isLock()) {
            method.warnOfNoId();
        }
    }

    /** Spring has one object that stands for the payload of every tombstone, and must not become the key of all. */
    private @Nullable Object forKey(@Nullable Object argument) {
        if (argument == null || !isTombstone()) {
            return argument;
        }
        if (argument instanceof Message<?> message) {
            return new StoredMessage<@Nullable Object>(forKey(message.getPayload()), message.getHeaders());
        }
        return Supertypes.isAny(argument.getClass(), "org.springframework.kafka.support.KafkaNull") ? null : argument;
    }

    /** Whether the message was done before. Under {@code Mode.REJECT} that shows as a {@code duplicate} refusal. */
    static boolean isSkip(Decision decision) {
        return decision instanceof Decision.Replay
                || (decision instanceof Decision.Refuse refuse && refuse.error() == ErrorCode.DUPLICATE);
    }

    /** This message as the original of a later one in its batch that has the same key. */
    PendingCalls.Original asOriginal() {
        PendingAck ack = envelope.pendingAck();
        return new PendingCalls.Original(
                call.recordOf(Result.NULL),
                Objects.requireNonNullElse(envelope.original(), ack == null ? Envelope.DONE : ack.outcome()));
    }

    /** The method does not run for this message, because it has done so before. */
    void skip() {
        if (envelope.original() == null) {
            envelope.setOriginal(Envelope.DONE);
        }
    }

    @Override
    public @Nullable Object messageId() {
        return envelope.id;
    }

    @Override
    public boolean isMessageIdUnique() {
        return envelope.idIsUnique;
    }

    @Override
    public @Nullable Object verbatim() {
        return method.guarded.hasBusinessKey() ? null : delivery.verbatim(envelope);
    }

    @Override
    public boolean isTombstone() {
        return delivery.isTombstone(envelope);
    }

    @Override
    public Object delivery() {
        return envelope.identity();
    }

    @Override
    public @Nullable String group() {
        return method.guarded.annotation().name().isBlank() ? envelope.group : null;
    }

    @Override
    public @Nullable Object content(@Nullable Object arguments) {
        Object bare = payload instanceof Message<?> message ? message.getPayload() : payload;
        return bare == null ? null : delivery.payloadOf(bare);
    }

    @Override
    public boolean replays() {
        return true;
    }

    @Override
    public BooleanSupplier patience() {
        return holdTimer;
    }

    @Override
    public Policy policy(Policy declared) {
        // The engine's wait must outlast the back-off. A new wait would not know that the key is running elsewhere, and
        // if Redis went down just then, it would fail open and run the message a second time.
        return declared.withWaitFor(Delivery.LONG_HOLD);
    }

    @Override
    public @Nullable Object storable(@Nullable Object value) {
        return StoredMessage.of(value);
    }

    @Override
    public Type storedType(Type declared) {
        return method.storedType;
    }

    @Override
    public @Nullable Object restored(@Nullable Object stored) {
        return StoredMessage.restore(stored);
    }

    @Override
    public @Nullable Object replay(Call duplicate, Result result) {
        return delivery.isBatch() ? null : duplicate.decode(result);
    }

    /** The delivery is halted instead, so that no error handler takes the refusal for a failure. */
    @Override
    public @Nullable Object refuse(IdempotentException refused) {
        return null;
    }
}
