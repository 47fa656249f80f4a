package dev.forge.idempotent.it.torture;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** Asks the fleet for operations, and remembers what it was told. */
final class Client {

    static final String DECLINED = "declined";

    /** Longer than a lease and shorter than a pause, so that a retry overtakes a frozen owner. */
    private static final Duration FIRST_TIMEOUT = Witness.LEASE.plusMillis(300);

    private static final Duration GIVE_UP = Duration.ofMinutes(2);

    /** The status is 0 if nothing came back. */
    record Reply(int status, String text) {}

    record Answer(int operation, String receipt) {}

    final Queue<Answer> answers = new ConcurrentLinkedQueue<>();
    final Set<Long> answeredAttempts = ConcurrentHashMap.newKeySet();
    final AtomicLong attempts = new AtomicLong();

    private final Fleet fleet;

    Client(Fleet fleet) {
        this.fleet = fleet;
    }

    /** Goes round the instances until one answers with a receipt. */
    void pay(int operation, int firstInstance, boolean failsAtFirst) {
        long deadline = System.nanoTime() + GIVE_UP.toNanos();
        for (int n = 0; ; n++) {
            Fleet.Instance instance = fleet.instances.get((firstInstance + n) % Fleet.SIZE);
            Duration timeout = FIRST_TIMEOUT.multipliedBy(n + 1);
            Reply reply = attempt(instance, operation, attempts.incrementAndGet(), failsAtFirst && n == 0, timeout);
            if (reply.status() == 200) {
                return;
            }
            boolean worthRetrying =
                    reply.status() == 0 || Set.of("in_progress", DECLINED).contains(reply.text());
            if (!worthRetrying || System.nanoTime() - deadline > 0) {
                throw new AssertionError("Operation " + operation + " ended in " + reply);
            }
        }
    }

    /** An attempt with a negative id stays in the method until it is let go. */
    Reply attempt(Fleet.Instance instance, int operation, long id, boolean fails, Duration timeout) {
        Reply reply = instance.post(
                "/pay?operation=" + operation + "&id=" + id + "&fails=" + fails + "&held=" + (id < 0), timeout);
        if (reply.status() == 200) {
            answers.add(new Answer(operation, reply.text()));
            answeredAttempts.add(id);
        }
        return reply;
    }

    /** The JDK's blocking client costs a fraction of the CPU of its newer one. */
    static Reply post(int port, String path, Duration timeout) {
        try {
            HttpURLConnection http = (HttpURLConnection) URI.create("http://" + Machine.LOOPBACK + ":" + port + path)
                    .toURL()
                    .openConnection();
            http.setRequestMethod("POST");
            http.setConnectTimeout((int) timeout.toMillis());
            http.setReadTimeout((int) timeout.toMillis());
            int status = http.getResponseCode();
            try (InputStream body = status < 400 ? http.getInputStream() : http.getErrorStream()) {
                String text = body == null ? "" : new String(body.readAllBytes(), UTF_8);
                // This client takes a body that a crash cut short for a whole one.
                return new Reply(text.length() < http.getContentLength() ? 0 : status, text);
            }
        } catch (IOException e) {
            return new Reply(0, e.toString());
        }
    }
}
