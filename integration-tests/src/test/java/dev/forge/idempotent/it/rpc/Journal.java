package dev.forge.idempotent.it.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.IdempotentException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** What the services really did. It is static because the instances that share it are made by Spring. */
final class Journal {
    private static final List<String> EFFECTS = new CopyOnWriteArrayList<>();
    private static volatile Runnable work = () -> {};

    private Journal() {}

    static void reset() {
        EFFECTS.clear();
        work = () -> {};
    }

    /** What each run does from now on, after it has been written down. */
    static void doing(Runnable next) {
        work = next;
    }

    /** Returns the effect with its number, so that a second run cannot pass for a replay. */
    static String run(String effect) {
        EFFECTS.add(effect);
        String receipt = effect + " #" + EFFECTS.size();
        work.run();
        return receipt;
    }

    static List<String> effects() {
        return List.copyOf(EFFECTS);
    }

    static void waitUntil(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    static void assertRefused(String code, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        IdempotentException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(code));
    }
}
