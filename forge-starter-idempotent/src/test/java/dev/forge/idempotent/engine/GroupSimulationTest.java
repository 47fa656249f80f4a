package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;

/** Calls with two keys race on three engines, whose commands and replies arrive in a seeded order. */
@SuppressWarnings("FutureReturnValueIgnored") // The schedule runs everything to its end.
class GroupSimulationTest {

    private static final int SCHEDULES = 5000;

    @Test
    void oneOfEqualRequestsRunsAndLeavesNoKeyRunning() {
        for (int seed = 0; seed < SCHEDULES; seed++) {
            assertThat(new Race(seed, 2).faults()).as("seed %d", seed).isEmpty();
        }
    }

    @Test
    void callThatClaimsOnlyOneOfItsKeysIsCaught() {
        assertThat(IntStream.range(0, SCHEDULES))
                .anyMatch(seed -> !new Race(seed, 1).faults().isEmpty());
    }

    private static final class Race {

        private final Random random;
        private final int keysClaimed;
        private final ManualTimer time = new ManualTimer();
        private final MemoryRecordStore store = new MemoryRecordStore(time.clock(), Long.MAX_VALUE);
        private final List<Runnable> due = new ArrayList<>();
        private final List<String> faults = new ArrayList<>();
        private int open;
        private int running;
        private int succeeded;

        Race(int seed, int keysClaimed) {
            this.random = new Random(seed);
            this.keysClaimed = keysClaimed;
        }

        List<String> faults() {
            List<Engine> engines = Stream.generate(
                            () -> new Engine(delayed(), new Observer() {}, TwoEngines.LIMITS, time::nanoTime, time))
                    .limit(3)
                    .toList();
            // The requests are equal in both ways, in their bytes alone or in their values alone.
            int kind = random.nextInt(3);
            Mode mode = random.nextBoolean() ? Mode.REPLAY : Mode.REJECT;
            open = 2 + random.nextInt(3);
            for (int i = 0; i < open; i++) {
                List<ClaimRequest> keys = KeyGroupTest.keys(kind == 1 ? i : 0, kind == 2 ? i : 0, mode);
                GroupAttempt attempt =
                        new GroupAttempt(engines.get(random.nextInt(3)), keys.subList(0, keysClaimed), null);
                boolean fails = mode == Mode.REPLAY && i > 0 && random.nextBoolean();
                due.add(() -> follow(attempt.start(List.of()), fails));
            }
            for (int idle = 0; idle < 5; ) {
                if (due.isEmpty() || random.nextInt(10) == 0) {
                    idle = due.isEmpty() ? idle + 1 : 0;
                    time.tick();
                } else {
                    due.remove(random.nextInt(due.size())).run();
                }
            }
            if (succeeded != 1 || open != 0 || engines.stream().anyMatch(engine -> engine.running() > 0)) {
                faults.add(succeeded + " succeeded, and " + open + " have no answer");
            }
            return faults;
        }

        private void follow(CompletableFuture<ClaimResult> asked, boolean fails) {
            asked.thenAccept(result -> {
                if (result instanceof ClaimResult.Waiting waiting) {
                    follow(waiting.later(), fails);
                    return;
                }
                open--;
                if (result instanceof KeyGroup keys) {
                    if (++running > 1) {
                        faults.add("two run at once");
                    }
                    due.add(() -> end(keys, fails));
                }
            });
        }

        private void end(KeyGroup keys, boolean fails) {
            running--;
            if (fails) {
                keys.release();
            } else {
                succeeded++;
                keys.complete(TwoEngines.RESULT);
            }
        }

        /** As on a Cluster, the commands for two keys can overtake each other. */
        private RecordStore delayed() {
            ProxyFactory proxy = new ProxyFactory(RecordStore.class, (MethodInterceptor) command -> {
                if (command.getMethod().getReturnType() != CompletableFuture.class) {
                    return command.proceed();
                }
                CompletableFuture<Object> reply = new CompletableFuture<>();
                due.add(() -> {
                    Object answer = ((CompletableFuture<?>) Invocation.unchecked(command::proceed)).join();
                    due.add(() -> reply.complete(answer));
                });
                return reply;
            });
            proxy.setTarget(store);
            return (RecordStore) proxy.getProxy();
        }
    }
}
