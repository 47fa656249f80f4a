package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.scheduling.JobEntry.Run;
import dev.forge.idempotent.scheduling.Schedule.Tick;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.support.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.Assert;
import org.springframework.util.StringValueResolver;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Makes the tick the key of a scheduled method that has no key of its own, and keeps its runs from overlapping. */
final class SchedulingIntegration implements Integration {

    /** How long a tick is remembered after the next one is due, for an instance whose clock is behind. */
    private static final Duration SKEW = Duration.ofMinutes(10);

    private final ConfigurableListableBeanFactory beans;
    private final TimeSource time;

    SchedulingIntegration(ConfigurableListableBeanFactory beans, TimeSource time) {
        this.beans = beans;
        this.time = time;
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        Set<Scheduled> annotations =
                AnnotatedElementUtils.getMergedRepeatableAnnotations(method.method(), Scheduled.class, Schedules.class);
        if (annotations.isEmpty()) {
            return next;
        }
        Idempotent annotation = method.annotation();
        boolean byTick =
                !method.hasBusinessKey() && annotation.expire().isEmpty() && annotation.mode() != Mode.EXCLUSIVE;
        Assert.isTrue(
                !byTick || annotation.source() == KeySource.AUTO,
                "it is @Scheduled, and the scheduler sends neither a key nor a token. Remove source.");
        List<Schedule> schedules = byTick ? read(annotations) : List.of();
        return (invocation, entry) -> {
            CalledBy caller = entry == EntryPoint.PLAIN ? CalledBy.ofCurrentCall(method.method()) : null;
            if (caller == null || (!byTick && caller != CalledBy.SCHEDULER)) {
                return next.invoke(invocation, entry);
            }
            boolean direct = caller == CalledBy.CODE;
            Invocation call = () -> {
                Run run = byTick ? run(direct ? List.of() : schedules, beanName(method, invocation)) : null;
                return next.invoke(invocation, new JobEntry(method.method(), run, !direct));
            };
            return switch (method.style()) {
                case VALUE, FUTURE -> call.run();
                case MONO, FLUX -> Subscriptions.each(call, method.returnType());
            };
        };
    }

    private List<Schedule> read(Set<Scheduled> annotations) {
        StringValueResolver placeholders = new EmbeddedValueResolver(beans);
        return annotations.stream()
                .flatMap(scheduled -> Stream.ofNullable(Schedule.of(scheduled, placeholders)))
                .toList();
    }

    /** The latest tick of any of the schedules. A call that is for none is a run of its own. */
    private Run run(List<Schedule> schedules, @Nullable String bean) {
        Instant now = time.clock().instant();
        return schedules.stream()
                .flatMap(schedule -> Stream.ofNullable(schedule.tickAt(now)))
                .max(Comparator.comparing(Tick::time).thenComparing(Tick::next))
                .map(tick -> new Run(
                        tick.time().toString(),
                        bean,
                        Duration.between(now, tick.next()).plus(SKEW)))
                .orElseGet(() -> new Run(UUID.randomUUID().toString(), bean, SKEW));
    }

    /** Two beans of one class, as for two regions, are two jobs. */
    private @Nullable String beanName(GuardedMethod method, MethodInvocation invocation) {
        String[] names = beans.getBeanNamesForType(method.beanClass(), false, false);
        return names.length < 2
                ? null
                : Arrays.stream(names)
                        .filter(name -> isProxyOf(invocation.getThis(), beans.getSingleton(name)))
                        .findFirst()
                        .orElse(null);
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean isProxyOf(@Nullable Object target, @Nullable Object bean) {
        return bean != null && (bean == target || isProxyOf(target, AopProxyUtils.getSingletonTarget(bean)));
    }

    /** Spring calls a reactive method once, and subscribes on each tick. Reactor is loaded only for such a method. */
    private static final class Subscriptions {

        static @Nullable Object each(Invocation call, ReturnType type) {
            Supplier<Publisher<?>> begin =
                    () -> (Publisher<?>) Objects.requireNonNull(type.toPublisher(Invocation.unchecked(call)));
            return type.fromPublisher(
                    type.style() == ReturnType.Style.MONO
                            ? Mono.defer(() -> Mono.from(begin.get()))
                            : Flux.defer(() -> Flux.from(begin.get())));
        }
    }
}
