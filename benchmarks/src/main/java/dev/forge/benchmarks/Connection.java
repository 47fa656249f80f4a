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

    enum Answer {
        DONE,
        REPLAYED,
        REFUSED
    }

    private record Response(int status, boolean replayed, String body) {}

    private final Socket socket;
    private final InputStream in;

    Connection(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        in = new BufferedInputStream(socket.getInputStream());
    }

    /** @param headers whole lines */
    Answer postJson(String path, String headers, String json) throws IOException {
        return post(path, "Content-Type: application/json\r\n" + headers, json);
    }

    Answer postForm(String path, String form) throws IOException {
        return post(path, "Content-Type: application/x-www-form-urlencoded\r\nAccept: text/html\r\n", form);
    }

    String get(String path) throws IOException {
        Response response = exchange("GET " + path, "", "");
        Bench.expect("as the status", response.status(), 200);
        return response.body();
    }

    private Answer post(String path, String headers, String body) throws IOException {
        Response response = exchange("POST " + path, headers + "Content-Length: " + body.length() + "\r\n", body);
        return switch (response.status()) {
            case 200, 302 -> response.replayed() ? Answer.REPLAYED : Answer.DONE;
            case 409 -> Answer.REFUSED;
            default -> throw new IOException(path + " answered " + response);
        };
    }

    private Response exchange(String start, String headers, String body) throws IOException {
        String request = start + " HTTP/1.1\r\nHost: bench\r\nX-User-Id: 7\r\n" + headers + "\r\n" + body;
        socket.getOutputStream().write(request.getBytes(ISO_8859_1));
        int status = Integer.parseInt(line().substring(9, 12));
        boolean replayed = false;
        int length = -1;
        for (String header = line(); !header.isEmpty(); header = line()) {
            String lower = header.toLowerCase(Locale.ROOT);
            replayed |= lower.startsWith("idempotent-replayed:");
            if (lower.startsWith("content-length:")) {
                length = Integer.parseInt(lower.substring(15).trim());
            }
        }
        return new Response(status, replayed, length >= 0 ? text(length) : chunks());
    }

    private String chunks() throws IOException {
        StringBuilder body = new StringBuilder();
        int size;
        do {
            size = Integer.parseInt(line(), 16);
            body.append(text(size));
            in.skipNBytes(2);
        } while (size > 0);
        return body.toString();
    }

    private String text(int length) throws IOException {
        return new String(in.readNBytes(length), ISO_8859_1);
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
