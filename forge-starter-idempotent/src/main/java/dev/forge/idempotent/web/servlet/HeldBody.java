package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.web.Recording;
import dev.forge.idempotent.web.Recording.Loss;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.WriteListener;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import org.springframework.http.MediaType;
import org.springframework.util.FastByteArrayOutputStream;
import org.springframework.util.StringUtils;

/** A response's body: held back while it is being recorded and fits, dropped in a replay, and otherwise passed on. */
final class HeldBody extends ServletOutputStream {

    private final ServletResponse response;
    private final Recording recording;
    private final FastByteArrayOutputStream held = new FastByteArrayOutputStream();

    HeldBody(ServletResponse response, Recording recording) {
        this.response = response;
        this.recording = recording;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (recording.isHolding() && length > recording.limit() - held.size()) {
            Futures.await(recording.giveUp(Loss.TOO_LARGE));
        }
        if (recording.isHolding()) {
            if (held.size() == 0) {
                // A body that comes in one piece is then held in an array of its own size, and not copied again.
                held.resize(length);
            }
            held.write(bytes, offset, length);
        } else if (recording.replay() == null) {
            release();
            response.getOutputStream().write(bytes, offset, length);
        }
    }

    @Override
    public void flush() throws IOException {
        if (recording.isHolding()
                && StringUtils.startsWithIgnoreCase(response.getContentType(), MediaType.TEXT_EVENT_STREAM_VALUE)) {
            Futures.await(recording.giveUp(Loss.STREAMED));
        }
        if (!recording.isHolding() && recording.replay() == null) {
            release();
            response.flushBuffer();
        }
    }

    @Override
    public void close() throws IOException {
        flush();
    }

    @Override
    public boolean isReady() {
        return recording.isHolding() || real().isReady();
    }

    @Override
    public void setWriteListener(WriteListener listener) {
        Futures.await(recording.giveUp(Loss.STREAMED));
        real().setWriteListener(listener);
    }

    /** Keeps no text back, so that what is held is all that was written. */
    PrintWriter writer(String charset) throws IOException {
        Writer encoder = new OutputStreamWriter(
                new FilterOutputStream(this) {
                    @Override
                    public void write(byte[] bytes, int offset, int length) throws IOException {
                        out.write(bytes, offset, length);
                    }

                    @Override
                    public void flush() {}
                },
                charset);
        return new PrintWriter(new Writer() {
            @Override
            public void write(char[] text, int offset, int length) throws IOException {
                encoder.write(text, offset, length);
                encoder.flush();
            }

            @Override
            public void flush() throws IOException {
                HeldBody.this.flush();
            }

            @Override
            public void close() throws IOException {
                flush();
            }
        });
    }

    byte[] bytes() {
        return held.toByteArrayUnsafe();
    }

    void clear() {
        held.reset();
    }

    /** Passes on what was held. */
    void release() throws IOException {
        if (held.size() > 0) {
            held.writeTo(response.getOutputStream());
            held.reset();
        }
    }

    private ServletOutputStream real() {
        try {
            return response.getOutputStream();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
