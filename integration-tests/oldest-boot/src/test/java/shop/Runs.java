package shop;

import dev.forge.idempotent.IdempotentEvent;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.context.event.EventListener;

/** What has run on either instance, and which operations have had a duplicate. */
class Runs {

    static final List<String> ALL = new CopyOnWriteArrayList<>();
    static final List<String> DUPLICATES = new CopyOnWriteArrayList<>();

    /** Work whose name begins with "flaky" fails the first time. Returns which run of it this is. */
    static synchronized long run(String name) {
        ALL.add(name);
        if (name.startsWith("flaky") && of(name) == 1) {
            throw new IllegalStateException("declined");
        }
        return of(name);
    }

    static long of(String name) {
        return ALL.stream().filter(name::equals).count();
    }

    @EventListener
    void note(IdempotentEvent.Duplicate duplicate) {
        DUPLICATES.add(duplicate.operation());
    }
}
