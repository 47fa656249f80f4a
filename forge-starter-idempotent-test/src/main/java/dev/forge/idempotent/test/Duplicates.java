package dev.forge.idempotent.test;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * What each of several simultaneous calls got.
 *
 * @param values what the calls returned that did not throw
 * @param refusals why the guard refused each call that threw an {@link IdempotentException}, wrapped or not
 * @param failures what the other calls threw
 */
public record Duplicates<T extends @Nullable Object>(
        List<T> values, List<ErrorCode> refusals, List<Throwable> failures) {

    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String SECURED = "org.springframework.security.concurrent.DelegatingSecurityContextCallable";

    /**
     * Makes the call on this many threads at once, as this thread's Spring Security user, and waits for them all.
     *
     * @throws IllegalStateException if one has not ended after a minute
     */
    public static <T extends @Nullable Object> Duplicates<T> fire(int count, Callable<T> call) {
        Assert.isTrue(count > 0, () -> "Fire at least one call, not " + count);
        CyclicBarrier start = new CyclicBarrier(count);
        CustomizableThreadFactory daemons = new CustomizableThreadFactory("duplicate-");
        daemons.setDaemon(true);
        ExecutorService threads = Executors.newCachedThreadPool(daemons);
        Callable<T> together = () -> {
            start.await();
            return call.call();
        };
        try {
            List<Callable<T>> calls =
                    Stream.generate(() -> asThisUser(together)).limit(count).toList();
            return of(threads.invokeAll(calls, PATIENCE.toMillis(), TimeUnit.MILLISECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for the calls", e);
        } finally {
            threads.shutdownNow();
        }
    }

    private static <T extends @Nullable Object> Duplicates<T> of(List<Future<T>> calls) throws InterruptedException {
        List<T> values = new ArrayList<>();
        List<ErrorCode> refusals = new ArrayList<>();
        List<Throwable> failures = new ArrayList<>();
        for (Future<T> call : calls) {
            Assert.state(!call.isCancelled(), () -> "A call had not ended after " + PATIENCE.toSeconds() + " s");
            try {
                values.add(call.get());
            } catch (ExecutionException e) {
                Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                        .limit(32)
                        .filter(IdempotentException.class::isInstance)
                        .findFirst()
                        .ifPresentOrElse(
                                refusal -> refusals.add(((IdempotentException) refusal).error()),
                                () -> failures.add(Objects.requireNonNull(e.getCause())));
            }
        }
        return new Duplicates<T>(Collections.unmodifiableList(values), List.copyOf(refusals), List.copyOf(failures));
    }

    @SuppressWarnings("unchecked") // The wrapper returns what the call does.
    private static <T extends @Nullable Object> Callable<T> asThisUser(Callable<T> call) {
        if (!ClassUtils.isPresent(SECURED, null)) {
            return call;
        }
        Class<?> wrapper = ClassUtils.resolveClassName(SECURED, null);
        return (Callable<T>) BeanUtils.instantiateClass(
                Objects.requireNonNull(ClassUtils.getConstructorIfAvailable(wrapper, Callable.class)), call);
    }
}
