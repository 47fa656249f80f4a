package dev.forge.benchmarks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Locale;

/** One kept-alive HTTP connection. The client shares two cores with the server, so it does as little as it can. */
final class Connection implements AutoCloseable {

    private final Socket socket;
    private final InputStream in;

    Connection(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        in = new BufferedInputStream(socket.getInputStream());
    }

    /** Posts the order under its number as the key, and tells whether the answer was a replay. */
    boolean post(String path, Order order) throws IOException {
        String body = order.json();
        socket.getOutputStream()
                .write(("POST " + path
                                + " HTTP/1.1\r\nHost: bench\r\nContent-Type: application/json\r\nX-User-Id: 7\r\n"
                                + "Idempotency-Key: " + order.no() + "\r\nContent-Length: " + body.length() + "\r\n\r\n"
                                + body)
                        .getBytes(ISO_8859_1));
        Bench.expect("as the status", line().substring(9, 12), "200");
        boolean replayed = false;
        long length = -1;
        for (String header = line(); !header.isEmpty(); header = line()) {
            String lower = header.toLowerCase(Locale.ROOT);
            replayed |= lower.startsWith("idempotent-replayed:");
            length = lower.startsWith("content-length:")
                    ? Long.parseLong(lower.substring(15).trim())
                    : length;
        }
        if (length >= 0) {
            in.skipNBytes(length);
        } else {
            skipChunks();
        }
        return replayed;
    }

    private void skipChunks() throws IOException {
        long size;
        do {
            size = Long.parseLong(line(), 16);
            in.skipNBytes(size + 2);
        } while (size > 0);
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("The server closed the connection");
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
