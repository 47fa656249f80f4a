package dev.forge.idempotent.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

class RelayTest {

    private static final String HOOK = RelayTest.class.getName();

    @AfterEach
    void removeHook() {
        Hooks.resetOnEachOperator(HOOK);
    }

    /** A loop that adds an operator for each row can overflow the stack, so a relay must take little of it. */
    @Test
    void aRelayTakesNoMoreStackThanItsOperator() {
        long plain = framesForOperators(100) - framesForOperators(50);
        AtomicReference<String> value = new AtomicReference<>("call");
        new OperatorLocal<>(HOOK, value::get).switchOn();

        long relayed = framesForOperators(100) - framesForOperators(50);

        // Reactor subscribes to its own operators in a loop, and to a relay and its operator with a frame each.
        assertThat(relayed).isGreaterThan(plain).isLessThanOrEqualTo(2 * plain + 2 * 50);
    }

    private static long framesForOperators(int count) {
        Mono<Long> chain = Mono.just(0L).hide();
        for (int i = 0; i < count; i++) {
            chain = chain.map(same -> same);
        }
        return Objects.requireNonNull(
                chain.map(last -> StackWalker.getInstance().walk(Stream::count)).block());
    }
}
