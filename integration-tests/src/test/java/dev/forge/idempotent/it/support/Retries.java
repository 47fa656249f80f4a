package dev.forge.idempotent.it.support;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.util.Assert;

/** A retried method that makes its calls three times. */
@EnableRetry
public class Retries {

    @Retryable(backoff = @Backoff(delay = 1))
    public <T> T failingTwiceAfter(Supplier<T> calls, AtomicInteger attempts) {
        T answer = calls.get();
        Assert.state(attempts.incrementAndGet() == 3, "The attempt fails at its end.");
        return answer;
    }
}
