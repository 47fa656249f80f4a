package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.engine.Simulation.Bug;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code -Dsimulation.schedules} searches further. A seed that fails does so each time. */
class SimulationTest {

    private static final int SCHEDULES = Integer.getInteger("simulation.schedules", 5_000);

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void promisesHoldInEverySchedule(boolean withinLimits) {
        long runs = 0;
        long replays = 0;
        long forgets = 0;
        long tokenUses = 0;
        for (long seed = 0; seed < SCHEDULES; seed++) {
            Simulation simulation = new Simulation(seed, withinLimits, Bug.NONE).run();
            assertThat(simulation.broken).as("seed %d", seed).isEmpty();
            runs += simulation.runs.size();
            replays += simulation.replays;
            forgets += simulation.forgets;
            tokenUses += simulation.tokenUses;
        }
        assertThat(runs).isGreaterThan(5L * SCHEDULES);
        assertThat(replays).isGreaterThan(4L * SCHEDULES);
        assertThat(forgets).isGreaterThan(SCHEDULES / 4);
        assertThat(tokenUses).isGreaterThan(SCHEDULES / 2);
    }

    @ParameterizedTest
    @CsvSource({
        "EPOCH_GROWS_AFTER_THE_REPLY, true, a second run",
        "RELEASE_DOES_NOT_WAIT_FOR_A_RENEWAL, true, an ended call that blocks its key",
        "RELEASE_HAS_NO_OWNER_CHECK, true, a second run",
        "CLAIM_LEAVES_THE_TABLE_BEFORE_ITS_CONFIRMATION, false, a second run",
        "GRACE_ENDS_AT_ONCE, true, a second run",
        "FORGET_LEAVES_NO_MARK, true, a forgotten record that came back",
        "MISSING_RECORD_COUNTS_AS_FORGOTTEN, true, a second run",
        "ISSUED_TOKEN_IS_WRITTEN_BACK, true, a token that is used twice"
    })
    void plantedBugIsCaught(Bug bug, boolean withinLimits, String finding) {
        assertThat(LongStream.range(0, SCHEDULES)
                        .anyMatch(seed -> new Simulation(seed, withinLimits, bug)
                                .run().broken.stream().anyMatch(what -> what.startsWith(finding))))
                .isTrue();
    }

    @Test
    void seedDecidesEverything() {
        for (long seed = 0; seed < 50; seed++) {
            assertThat(new Simulation(seed, false, Bug.NONE).run().runs)
                    .hasToString(
                            new Simulation(seed, false, Bug.NONE).run().runs.toString());
        }
    }
}
