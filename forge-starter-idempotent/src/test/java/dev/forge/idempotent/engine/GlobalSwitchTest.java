package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.store.memory.MemoryRecordStore;
import java.time.Clock;
import org.junit.jupiter.api.Test;

class GlobalSwitchTest {

    private final GlobalSwitch globalSwitch = new GlobalSwitch(new MemoryRecordStore(Clock.systemUTC(), 1024), false);

    @Test
    void storeIsNeededWhileItIsOn() {
        assertThat(globalSwitch.needsStore()).isFalse();
        globalSwitch.set(true);
        assertThat(globalSwitch.isOn()).isTrue();
        assertThat(globalSwitch.needsStore()).isTrue();
    }

    @Test
    void methodThatIsForcedOnNeedsTheStoreWhileItIsOff() {
        globalSwitch.noteForcedOn();
        assertThat(globalSwitch.isOn()).isFalse();
        assertThat(globalSwitch.needsStore()).isTrue();
    }
}
