package dev.forge.idempotent.test.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.test.AutoConfigureIdempotent;
import dev.forge.idempotent.test.Duplicates;
import dev.forge.idempotent.test.IdempotentTester;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest
@AutoConfigureIdempotent
class PaymentsTest {

    @Autowired
    Payments payments;

    @Autowired
    IdempotentTester idempotent;

    @Test
    void chargesAgainAfterAnHour() {
        int first = payments.charge("A-1");
        idempotent.advance(Duration.ofMinutes(50));
        assertThatThrownBy(() -> payments.charge("A-1")).isInstanceOf(IdempotentException.Duplicate.class);
        idempotent.advance(Duration.ofMinutes(10));
        assertThat(payments.charge("A-1")).isEqualTo(first + 1);
    }

    @Test
    void refusesRefundsInAnOutage() {
        idempotent.startOutage();
        assertThatThrownBy(() -> payments.refund("A-1")).isInstanceOf(IdempotentException.StoreUnavailable.class);
        idempotent.endOutage();
        payments.refund("A-1");
    }

    @Test
    void chargesOnceAmongTwenty() {
        Duplicates<Integer> calls = Duplicates.fire(20, () -> payments.charge("A-1"));
        assertThat(calls.values()).hasSize(1);
        assertThat(calls.refusals()).hasSize(19).isSubsetOf(ErrorCode.IN_PROGRESS, ErrorCode.DUPLICATE);
    }

    @Test
    void remembersWhatRanInAnOutage() {
        idempotent.startOutage();
        payments.charge("A-1");
        idempotent.endOutage();
        assertThatThrownBy(() -> payments.charge("A-1")).isInstanceOf(IdempotentException.Duplicate.class);
    }

    @RepeatedTest(2)
    void startsCleanWhateverTheLastTestLeft(@Autowired GlobalSwitch globalSwitch) {
        payments.refund("stored");
        assertThatThrownBy(() -> payments.refund("stored")).isInstanceOf(IdempotentException.Duplicate.class);
        assertThat(payments.ship("running", new CompletableFuture<>())).isNotDone();
        idempotent.startOutage();
        payments.charge("unconfirmed");
        globalSwitch.set(false);
    }
}
