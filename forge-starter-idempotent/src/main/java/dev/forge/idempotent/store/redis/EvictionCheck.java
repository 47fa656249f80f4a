package dev.forge.idempotent.store.redis;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.LogFactory;

/** Warns of a server that drops records when it is full. Proxies and ACLs may deny the question. */
final class EvictionCheck {

    private static final Pattern EVICTING = Pattern.compile("maxmemory_policy[:=]((?:volatile|allkeys)-[a-z]+)");

    private final Link link;
    private final AtomicBoolean answered = new AtomicBoolean();

    EvictionCheck(Link link) {
        this.link = link;
    }

    /** Asks in the background, unless Redis has answered before. */
    @SuppressWarnings("FutureReturnValueIgnored") // It is asked again when an outage ends.
    void runOnce() {
        if (!answered.get()) {
            link.memoryInfo().thenAccept(this::read);
        }
    }

    private void read(String info) {
        Matcher policy = EVICTING.matcher(info);
        if (!answered.getAndSet(true) && policy.find()) {
            LogFactory.getLog(RedisRecordStore.class)
                    .warn("Redis has maxmemory-policy " + policy.group(1) + ", so when it is full it drops idempotency"
                            + " records and their duplicates run again. Set maxmemory-policy to noeviction.");
        }
    }
}
