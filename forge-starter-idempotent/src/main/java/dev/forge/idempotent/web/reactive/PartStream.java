package dev.forge.idempotent.web.reactive;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.codec.multipart.Part;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Signal;

/**
 * An upload's content, one buffer at a time. Spring has such a stream only from 6.2, and Reactor's iterators refuse an
 * event loop even for a part that is in memory.
 */
final class PartStream extends InputStream {

    private final BlockingQueue<Signal<ByteBuffer>> arrived = new LinkedBlockingQueue<>();
    private final BaseSubscriber<Signal<ByteBuffer>> subscriber = new BaseSubscriber<>() {
        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(1);
        }

        @Override
        protected void hookOnNext(Signal<ByteBuffer> signal) {
            arrived.add(signal);
        }
    };
    private ByteBuffer current = ByteBuffer.allocate(0);
    private boolean ended;

    PartStream(Part part) {
        part.content().map(PartStream::copy).materialize().subscribe(subscriber);
    }

    /** A part in memory gives every reader the same buffer, so reading that would empty it for the method. */
    private static ByteBuffer copy(DataBuffer buffer) {
        ByteBuffer bytes = ByteBuffer.allocate(buffer.readableByteCount());
        buffer.toByteBuffer(bytes);
        DataBufferUtils.release(buffer);
        return bytes;
    }

    @Override
    public int read() throws IOException {
        return hasMore() ? current.get() & 0xff : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (!hasMore()) {
            return -1;
        }
        int count = Math.min(length, current.remaining());
        current.get(into, offset, count);
        return count;
    }

    private boolean hasMore() throws IOException {
        while (!ended && !current.hasRemaining()) {
            Signal<ByteBuffer> signal = next();
            subscriber.request(1);
            ended = !signal.isOnNext();
            if (signal.isOnError()) {
                throw new IOException(signal.getThrowable());
            }
            current = Objects.requireNonNullElse(signal.get(), current);
        }
        return !ended;
    }

    private Signal<ByteBuffer> next() throws InterruptedIOException {
        try {
            return arrived.take();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    @Override
    public void close() {
        subscriber.dispose();
    }
}
