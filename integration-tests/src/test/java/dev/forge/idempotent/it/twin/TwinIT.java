package dev.forge.idempotent.it.twin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.twin.Client.Outcome;
import dev.forge.idempotent.it.twin.Client.Part;
import dev.forge.idempotent.it.twin.Program.Entry;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * An application that is sent no duplicates does the same work with the starter as without it, and one that is sent
 * duplicates does that same work once. Generated programs run on both twins, and their effects and answers are compared.
 */
class TwinIT {

    private static final long FIRST_SEED = Long.getLong("twin.seed", 1);
    private static final int PROGRAMS = Integer.getInteger("twin.programs", 400);

    private static Twin unguarded;

    @BeforeAll
    static void start() {
        unguarded = Twin.unguarded();
        assertThat(unguarded.instances).extracting(Sender::templateOf).containsOnlyNulls();
    }

    @AfterAll
    static void stop() {
        unguarded.close();
    }

    @Test
    void guardedTwinDoesTheSameWorkOnce() {
        try (Twin guarded = Twin.guarded()) {
            List<String> differences = programs(FIRST_SEED)
                    .limit(PROGRAMS)
                    .flatMap(program -> difference(guarded, program).stream())
                    .peek(System.out::println)
                    .toList();
            System.out.printf("%d programs from seed %d: %d differ%n", PROGRAMS, FIRST_SEED, differences.size());
            assertThat(differences.stream().limit(5))
                    .as("The first of %d. To run one again: scripts/twin 1 SEED", differences.size())
                    .isEmpty();
        }
    }

    /** Whether a server learns of a hang-up before its work goes on is a race, also with no starter. */
    @Test
    void dryRunChangesNothing() {
        try (Twin dry = Twin.guarded(Map.of("idempotent.dry-run", true))) {
            List<Program> programs = programs(FIRST_SEED)
                    .filter(program -> !(program.entry().isHttp() && program.fault() == Program.Fault.CANCELLATION))
                    .limit(PROGRAMS / 4)
                    .toList();
            assertThat(programs)
                    .allSatisfy(program -> assertThat(Client.play(dry, program, Part.DRY_RUN))
                            .as("%s", program)
                            .isEqualTo(Client.play(unguarded, program, Part.DRY_RUN)));
        }
    }

    enum Bug {
        NONE,
        /** A duplicate runs again. */
        FORGETS_SUCCESSES,
        /** A new operation is lost. */
        IGNORES_EXPIRE
    }

    @Test
    void plantedBugIsCaught() {
        var bug = new AtomicReference<>(Bug.NONE);
        var time = new Twin.MovedTime();
        try (Twin faulty = Twin.guardedBy(faultyStore(time, bug), time)) {
            List<Program> programs = programs(1)
                    .filter(program -> program.entry() == Entry.SERVICE)
                    .limit(60)
                    .toList();
            for (Bug planted : Bug.values()) {
                bug.set(planted);
                Optional<String> found = programs.stream()
                        .map(program -> difference(faulty, program))
                        .flatMap(Optional::stream)
                        .filter(difference -> planted == Bug.NONE || difference.contains("other effects"))
                        .findFirst();
                assertThat(found.isPresent()).as("%s: %s", planted, found).isEqualTo(planted != Bug.NONE);
            }
        }
    }

    private static Object faultyStore(Twin.MovedTime time, AtomicReference<Bug> bug) {
        RecordStore store = new MemoryRecordStore(time.clock(), Long.MAX_VALUE);
        return Proxy.newProxyInstance(
                RecordStore.class.getClassLoader(), new Class<?>[] {RecordStore.class}, (proxy, method, arguments) -> {
                    String command = method.getName();
                    if (command.startsWith("complete") && bug.get() == Bug.FORGETS_SUCCESSES) {
                        return store.release((Digest) arguments[0], (StoredRecord) arguments[1]);
                    }
                    if (command.startsWith("complete") && bug.get() == Bug.IGNORES_EXPIRE) {
                        arguments[3] = Duration.ofMinutes(30);
                    }
                    return method.invoke(store, arguments);
                });
    }

    private static Stream<Program> programs(long firstSeed) {
        return LongStream.iterate(firstSeed, seed -> seed + 1).mapToObj(Generator::program);
    }

    private static Optional<String> difference(Twin guarded, Program program) {
        try {
            Outcome expected = Client.play(unguarded, program, Part.REFERENCE);
            return difference(guarded, program, Part.NO_DUPLICATES, expected)
                    .or(() -> program.stopsDuplicates()
                            ? difference(guarded, program, Part.DUPLICATES, expected)
                            : Optional.empty());
        } catch (RuntimeException stuck) {
            return Optional.of("Seed %d does not end: %s%n  %s".formatted(program.seed(), stuck, program));
        }
    }

    private static Optional<String> difference(Twin guarded, Program program, Part part, Outcome expected) {
        Outcome actual = Client.play(guarded, program, part);
        boolean sameEffects = actual.effects().equals(expected.effects());
        if (sameEffects && answersMatch(program, part, expected, actual)) {
            return Optional.empty();
        }
        return Optional.of("Seed %d with %s has other %s.%n  %s%n  unguarded: %s%n  guarded:   %s"
                .formatted(program.seed(), part, sameEffects ? "answers" : "effects", program, expected, actual));
    }

    private static boolean answersMatch(Program program, Part part, Outcome expected, Outcome actual) {
        for (int i = 0; i < expected.answers().size(); i++) {
            String wanted = expected.answers().get(i).get(0);
            List<String> told = actual.answers().get(i);
            boolean isFirst = i == 0;
            // A client that has hung up may never learn the result.
            if (!(told.contains(wanted) || told.contains(Client.CANCELLED))
                    || !told.stream()
                            .allMatch(answer ->
                                    answer.equals(wanted) || Client.mayDiffer(answer, program, part, isFirst))) {
                return false;
            }
        }
        return true;
    }
}
