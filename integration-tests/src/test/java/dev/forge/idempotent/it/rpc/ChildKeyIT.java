package dev.forge.idempotent.it.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ChildKeyIT {
    @AutoClose
    private static final App APP =
            App.of(Steps.class).property("idempotent.redis.timeout", "10s").start();

    private final Steps steps = APP.bean(Steps.class);
    private final String order = UUID.randomUUID().toString();

    @Test
    void isTheSameOnARetryAndDiffersByStepKeyAndOperation() {
        String key = steps.pay(order, "debit");

        assertThat(steps.pay(order, "debit")).isEqualTo(key);
        assertThat(List.of(
                        key,
                        steps.pay(order, "credit"),
                        steps.pay(order + 2, "debit"),
                        steps.refund(order).join()))
                .doesNotHaveDuplicates();
    }

    @Test
    void isAValidClientKeyThatShowsNothingWhateverTheStep() {
        assertThat(steps.pay(order, "账户\r\n\"".repeat(200)))
                .matches("[\\w-]{22,255}")
                .doesNotContain(order);
    }

    @Test
    void isRefusedWhereNoKeyNamesOneOperation() {
        assertThatIllegalStateException()
                .isThrownBy(() -> steps.derived(order))
                .withMessageContainingAll("Steps.derived", "business key");
        assertThatIllegalStateException()
                .isThrownBy(() -> steps.exclusive(order))
                .withMessageContainingAll("Steps.exclusive", "EXCLUSIVE");
    }

    @Test
    void isRefusedOnceTheGuardedCallHasEnded() {
        steps.pay(order, "debit");

        assertThatIllegalStateException()
                .isThrownBy(() -> IdempotentContext.childKey("debit"))
                .withMessageContaining("needs a guarded call");
    }

    static class Steps {
        /** Always counts as failed, so that each call is a retry that runs. */
        @Idempotent(key = "#order", unless = "true")
        String pay(String order, String step) {
            return IdempotentContext.childKey(step);
        }

        @Idempotent(key = "#order")
        CompletableFuture<String> refund(String order) {
            IdempotentContext context = IdempotentContext.current();
            return CompletableFuture.supplyAsync(() -> context.keyFor("debit"));
        }

        @Idempotent
        String derived(String order) {
            return IdempotentContext.childKey("debit");
        }

        @Idempotent(key = "#order", mode = Mode.EXCLUSIVE)
        String exclusive(String order) {
            return IdempotentContext.childKey("debit");
        }
    }
}
