package dev.forge.benchmarks;

import dev.forge.benchmarks.Connection.Answer;
import dev.forge.idempotent.IdempotentTokenService;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.context.ConfigurableApplicationContext;

/** One kind of request to one server. */
final class Traffic {

    private static final int KNOWN_ORDERS = 1_000;
    private static final int SAMPLE = 20;

    private interface Request {
        Answer send(Connection connection, Order order) throws IOException;
    }

    private interface Sender {
        void sendOn(Connection connection) throws IOException;
    }

    private final Bench bench;
    private final int port;
    private final Request request;
    private final long keysEach;

    private Traffic(Bench bench, ConfigurableApplicationContext server, Request request) throws Exception {
        this.bench = bench;
        this.port = Endpoints.port(server);
        this.request = request;
        bench.reset();
        fill(1, SAMPLE);
        this.keysEach = bench.records() / SAMPLE;
    }

    static Traffic json(Bench bench, ConfigurableApplicationContext server, String path) throws Exception {
        return new Traffic(bench, server, (connection, order) -> connection.postJson(path, "", order.json()));
    }

    /** With the order's number as its {@code Idempotency-Key}. */
    static Traffic keyed(Bench bench, ConfigurableApplicationContext server, String path) throws Exception {
        return new Traffic(
                bench,
                server,
                (connection, order) ->
                        connection.postJson(path, "Idempotency-Key: " + order.no() + "\r\n", order.json()));
    }

    static Traffic form(Bench bench, ConfigurableApplicationContext server) throws Exception {
        return new Traffic(bench, server, (connection, order) -> connection.postForm("/form", order.form()));
    }

    /** Two requests: one fetches a token, and one submits the form with it. */
    static Traffic formWithToken(Bench bench, ConfigurableApplicationContext server) throws Exception {
        return new Traffic(
                bench,
                server,
                (connection, order) -> connection.postForm(
                        "/token-form",
                        order.form() + "&" + IdempotentTokenService.PARAMETER + "=" + connection.get("/token")));
    }

    /** The rate of requests that are each new. */
    double first(int connections) throws Exception {
        bench.reset();
        Load.Done done = load(connections, connection -> expect(connection, Order.next(), Answer.DONE));
        bench.check(done.calls(), done.calls() * keysEach);
        return done.rate();
    }

    /** The rate of duplicates. */
    double repeated(int connections, Answer answer) throws Exception {
        bench.reset();
        fill(connections, KNOWN_ORDERS);
        Load.Done done = load(
                connections,
                connection -> expect(
                        connection, Order.numbered(ThreadLocalRandom.current().nextInt(KNOWN_ORDERS)), answer));
        bench.check(KNOWN_ORDERS, KNOWN_ORDERS * keysEach);
        return done.rate();
    }

    /** What one first request asks of Redis. */
    String cost() throws Exception {
        bench.reset();
        long commands = bench.commandsOf(() -> fill(1, SAMPLE));
        return commands / SAMPLE + " commands on " + keysEach + " stored keys";
    }

    /** Sends the orders that are numbered from zero, and waits until Redis has their records. */
    void fill(int connections, int orders) throws Exception {
        Load.of(connections).share((first, step) -> {
            try (Connection connection = new Connection(port)) {
                for (int i = first; i < orders; i += step) {
                    expect(connection, Order.numbered(i), Answer.DONE);
                }
            }
        });
        bench.settle();
    }

    private void expect(Connection connection, Order order, Answer answer) throws IOException {
        Bench.expect("as the answer", request.send(connection, order), answer);
    }

    private Load.Done load(int count, Sender sender) throws Exception {
        List<Connection> connections = new ArrayList<>();
        try {
            return Load.of(count).runEach(() -> {
                Connection connection = new Connection(port);
                connections.add(connection);
                return () -> sender.sendOn(connection);
            });
        } finally {
            for (Connection connection : connections) {
                connection.close();
            }
        }
    }
}
