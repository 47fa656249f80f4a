package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.store.redis.link.ErrorReply;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Script;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ByteArrayOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/** One attempt to send a request. A reply ends the request; a {@link ErrorReply} or a failure goes to the handler. */
final class LettuceCommand extends Command<byte[], byte[], byte[]> {

    private static final byte[] ONE_KEY = {'1'};
    private static final short LINE_END = '\r' << 8 | '\n';

    /** The most that a count takes, with its kind and the ends of its line and of the string after it. */
    private static final int FRAMING = 15;

    private final RedisRequest request;
    private final LettuceConnector connector;
    private final Consumer<Throwable> onFailure;

    LettuceCommand(RedisRequest request, CommandType type, LettuceConnector connector, Consumer<Throwable> onFailure) {
        super(type, new ByteArrayOutput<>(ByteArrayCodec.INSTANCE));
        this.request = request;
        this.connector = connector;
        this.onFailure = onFailure;
    }

    /** Lettuce's own arguments cannot be of two pieces, and it makes a costly write to the buffer for each digit. */
    @Override
    public void encode(ByteBuf out) {
        Script script = request.script;
        byte[] name = getType().getBytes();
        byte[][] start = script == null
                ? new byte[][] {name, request.key}
                : new byte[][] {name, getType() == CommandType.EVAL ? script.source : script.sha, ONE_KEY, request.key};
        ByteBuffer frame = ByteBuffer.allocate(FRAMING + room(start) + room(request.arguments));
        count(frame, '*', start.length + request.arguments.length);
        for (byte[] part : start) {
            count(frame, '$', part.length).put(part).putShort(LINE_END);
        }
        byte[] tail = request.tail;
        for (byte[] argument : request.arguments) {
            count(frame, '$', argument.length + tail.length).put(argument);
            if (tail.length > 0) {
                // With room for the rest, so that the buffer does not grow again and copy the tail.
                out.ensureWritable(frame.capacity() + tail.length)
                        .writeBytes(frame.array(), 0, frame.position())
                        .writeBytes(tail);
                frame.clear();
                tail = RedisRequest.NO_TAIL;
            }
            frame.putShort(LINE_END);
        }
        out.writeBytes(frame.array(), 0, frame.position());
    }

    private static int room(byte[][] strings) {
        int bytes = 0;
        for (byte[] string : strings) {
            bytes += FRAMING + string.length;
        }
        return bytes;
    }

    private static ByteBuffer count(ByteBuffer frame, char kind, int count) {
        return digits(frame.put((byte) kind), count).putShort(LINE_END);
    }

    private static ByteBuffer digits(ByteBuffer frame, int number) {
        return (number < 10 ? frame : digits(frame, number / 10)).put((byte) ('0' + number % 10));
    }

    @Override
    public void complete() {
        connector.noteReply();
        if (isDone()) {
            return;
        }
        super.complete();
        String error = getError();
        if (error == null) {
            request.answer(get());
        } else {
            onFailure.accept(new ErrorReply(error));
        }
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        if (isDone()) {
            return false;
        }
        super.completeExceptionally(failure);
        onFailure.accept(failure);
        return true;
    }

    @Override
    public void cancel() {
        if (!isDone()) {
            super.cancel();
            onFailure.accept(new CancellationException("the connection was closed"));
        }
    }
}
