package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.engine.GlobalSwitch.Setting;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GlobalSwitchTest {

    private final GlobalSwitch globalSwitch =
            new GlobalSwitch(new MemoryRecordStore(Clock.systemUTC(), 1024), false, false);

    @Test
    void storeIsNeededWhileItIsOn() {
        assertThat(globalSwitch.needsStore()).isFalse();
        globalSwitch.set(true);
        assertThat(globalSwitch.isOn()).isTrue();
        assertThat(globalSwitch.needsStore()).isTrue();
    }

    @Test
    void operationOutranksTheServiceWhichOutranksTheInstance() {
        globalSwitch.setDryRun(true);
        globalSwitch.setEverywhere(Map.of("pay", new Setting(true, null)));
        assertThat(List.of(globalSwitch.isOn("pay"), globalSwitch.isDryRun("pay"), globalSwitch.needsStore()))
                .containsOnly(true);
        assertThat(globalSwitch.isOn("ship")).isFalse();

        globalSwitch.setEverywhere(Map.of("pay", new Setting(false, null), GlobalSwitch.ALL, new Setting(true, false)));
        assertThat(List.of(globalSwitch.isOn("pay"), globalSwitch.isDryRun("pay"), globalSwitch.isDryRun()))
                .containsOnly(false);
        assertThat(globalSwitch.isOn("ship")).isTrue();
        assertThat(globalSwitch.everywhere()).hasSize(2);
    }

    @Test
    void methodThatIsForcedOnNeedsTheStoreWhileItIsOff() {
        globalSwitch.noteForcedOn();
        assertThat(globalSwitch.isOn()).isFalse();
        assertThat(globalSwitch.needsStore()).isTrue();
    }
}
