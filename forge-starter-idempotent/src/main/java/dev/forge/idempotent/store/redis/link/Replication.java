package dev.forge.idempotent.store.redis.link;

import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.core.NestedExceptionUtils;

/**
 * Follows {@code INFO replication}. A primary and its replicas share an id, which changes with each restart and each
 * failover. So a server with the same id as before has lost nothing, whatever became of the connection.
 */
public final class Replication {

    private static final Pattern ID = Pattern.compile("master_replid[:=](\\w+)");
    private static final Pattern REPLICAS = Pattern.compile("connected_slaves[:=](\\d{1,6})");
    private static final Pattern DENIED = Pattern.compile("(?i)NOPERM|no permissions|unknown command|unsupported");

    /** A Sentinel announces a new primary about a second after it has promoted it. */
    private static final long ANNOUNCEMENT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private volatile Set<String> ids = Set.of();
    private volatile boolean denied;
    private int replicas;
    private long unsteadyUntil = System.nanoTime();

    /** False once an ACL or a proxy has refused the question. */
    public boolean canBeRead() {
        return !denied;
    }

    /** Empty until a server has told its id. */
    public Set<String> ids() {
        return ids;
    }

    public static boolean hasId(String info) {
        return ID.matcher(info).find();
    }

    /** Takes an answer, which may be of several servers, and tells whether it has an id that the last one did not. */
    public synchronized boolean update(String info) {
        Set<String> now = ID.matcher(info).results().map(id -> id.group(1)).collect(Collectors.toSet());
        if (now.isEmpty()) {
            return false;
        }
        boolean changed = !ids.containsAll(now);
        int connected = REPLICAS.matcher(info)
                .results()
                .mapToInt(count -> Integer.parseInt(count.group(1)))
                .sum();
        if (changed || connected != replicas) {
            unsteadyUntil = System.nanoTime() + (!changed && connected < replicas ? ANNOUNCEMENT_NANOS : 0);
        }
        ids = now;
        replicas = connected;
        return changed;
    }

    /** Takes the failure of the question. */
    public void failed(Throwable failure) {
        String words = NestedExceptionUtils.getMostSpecificCause(failure).getMessage();
        if (words != null && DENIED.matcher(words).find()) {
            deny();
        }
    }

    public void deny() {
        denied = true;
    }

    /** A replica that is promoted leaves its primary, which goes on taking writes. For a while this is the only sign. */
    public synchronized boolean hasJustLostAReplica() {
        return System.nanoTime() - unsteadyUntil < 0;
    }
}
