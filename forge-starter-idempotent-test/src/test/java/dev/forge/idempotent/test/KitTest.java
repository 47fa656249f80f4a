package dev.forge.idempotent.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.forge.idempotent.ErrorCode;
import java.io.IOException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Test;
import org.springframework.mock.env.MockEnvironment;

class KitTest {

    @Test
    void duplicatesRunTogetherAndAreSortedByWhatTheyGot() {
        CyclicBarrier all = new CyclicBarrier(4);
        IOException failure = new IOException();
        Duplicates<String> calls = Duplicates.fire(4, () -> switch (all.await()) {
            case 0 -> "value";
            case 1 -> null;
            case 2 -> throw new CompletionException(ErrorCode.CONFLICT.exception("no"));
            default -> throw failure;
        });
        assertThat(calls.values()).containsExactlyInAnyOrder("value", null);
        assertThat(calls.refusals()).containsExactly(ErrorCode.CONFLICT);
        assertThat(calls.failures()).containsExactly(failure);
    }

    @Test
    void aConfiguredClusterIsNeverTakenForTheTestsServer() {
        MockEnvironment environment =
                new MockEnvironment().withProperty("spring.data.redis.cluster.nodes[0]", "127.0.0.1:1");
        assertThatIllegalStateException()
                .isThrownBy(() -> new RedisServerConfiguration().idempotentTestRedis(environment))
                .withMessageContaining("spring.data.redis.cluster is set");
    }
}
