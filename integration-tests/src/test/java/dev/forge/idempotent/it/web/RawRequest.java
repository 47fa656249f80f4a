package dev.forge.idempotent.it.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.test.server.Machine;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;

/** A POST on a socket of its own, for what the JDK's client refuses to send. Closing it resets the connection. */
final class RawRequest implements AutoCloseable {

    private final Socket socket;

    RawRequest(Http http, String path, String headers) throws IOException {
        this(http, path, "shop", headers);
    }

    RawRequest(Http http, String path, String host, String headers) throws IOException {
        socket = new Socket(Machine.LOOPBACK, http.port());
        socket.setSoTimeout(60_000);
        socket.setSoLinger(true, 0);
        socket.getOutputStream()
                .write(("POST " + path + " HTTP/1.1\r\nHost: " + host + "\r\nContent-Length: 0\r\n" + headers
                                + "\r\n\r\n")
                        .getBytes(UTF_8));
    }

    /** What arrives, up to the given text. */
    String readThrough(String end) throws IOException {
        StringBuilder read = new StringBuilder();
        while (read.indexOf(end) < 0) {
            int next = socket.getInputStream().read();
            if (next < 0) {
                throw new EOFException(read.toString());
            }
            read.append((char) next);
        }
        return read.toString();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
