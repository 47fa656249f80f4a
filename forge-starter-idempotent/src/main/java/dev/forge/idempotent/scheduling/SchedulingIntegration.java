package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.ReturnType;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Makes the tick the key of a job's method that has no key of its own. */
final class SchedulingIntegration implements Integration {

    private final ConfigurableListableBeanFactory beans;
    private final ScheduledMethods scheduled;

    SchedulingIntegration(ConfigurableListableBeanFactory beans, ScheduledMethods scheduled) {
        this.beans = beans;
        this.scheduled = scheduled;
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        Set<Scheduled> annotations =
                AnnotatedElementUtils.getMergedRepeatableAnnotations(method.method(), Scheduled.class, Schedules.class);
        Idempotent annotation = method.annotation();
        boolean keyless =
                !method.hasBusinessKey() && annotation.expire().isEmpty() && annotation.mode() != Mode.EXCLUSIVE;
        if (keyless) {
            annotations.forEach(each -> check(each, annotation));
        }
        JobGuard byTick = keyless && annotation.source() == KeySource.AUTO
                ? new JobGuard(method, next, scheduled, invocation -> beanName(method, invocation))
                : null;
        return new Adapted(method, next, byTick, annotations.isEmpty() ? Set.of() : scheduled.add(method));
    }

    private void check(Scheduled schedule, Idempotent annotation) {
        Assert.isTrue(
                annotation.source() == KeySource.AUTO,
                "it is @Scheduled, and the scheduler sends neither a key nor a token. Remove source.");
        String texts = schedule.cron() + schedule.fixedRateString() + schedule.fixedDelayString();
        Assert.isTrue(
                Math.max(schedule.fixedRate(), schedule.fixedDelay()) >= 0
                        || StringUtils.hasText(beans.resolveEmbeddedValue(texts)),
                "it is @Scheduled to run once after each start, which is no tick that instances share. Set a key that"
                        + " names the run, or an expire.");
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

    /** Whether a scheduler can be the caller: the application has one, and the thread works for nobody else. */
    private boolean mayBeScheduler() {
        return Completion.innermost() == null
                && CarriedCaller.current() == null
                && (scheduled.isSchedulingEnabled() || beans.getBeanNamesForType(TaskScheduler.class).length > 0)
                && beans.getBeanProvider(Request.Source.class).stream().allMatch(source -> source.current() == null);
    }

    private final class Adapted implements Guard {

        private final GuardedMethod method;
        private final Guard next;

        /** Null if the annotation says itself which calls are duplicates. */
        private final @Nullable JobGuard byTick;

        /** Empty unless the method is {@code @Scheduled}. */
        private final Set<String> ownTasks;

        Adapted(GuardedMethod method, Guard next, @Nullable JobGuard byTick, Set<String> ownTasks) {
            this.method = method;
            this.next = next;
            this.byTick = byTick;
            this.ownTasks = ownTasks;
        }

        @Override
        public @Nullable Object invoke(MethodInvocation invocation, EntryPoint entry) throws Throwable {
            if (entry != EntryPoint.PLAIN) {
                return next.invoke(invocation, entry);
            }
            Tick tick = tick();
            boolean publishes = method.style() == ReturnType.Style.MONO || method.style() == ReturnType.Style.FLUX;
            return tick == null && publishes && !ownTasks.isEmpty()
                    ? onEachSubscription(invocation)
                    : invokeFor(tick, invocation);
        }

        /** A guarded call inside another is a step of that one, and another method's tick is not this method's. */
        private @Nullable Tick tick() {
            Tick tick = Tick.current();
            return tick != null
                            && Completion.innermost() == null
                            && (!tick.job.isAnnotated() || ownTasks.contains(tick.job.name()))
                    ? tick
                    : null;
        }

        private @Nullable Object invokeFor(@Nullable Tick tick, MethodInvocation invocation) throws Throwable {
            if (tick == null) {
                return byTick != null && !ownTasks.isEmpty() ? byTick.directly(invocation) : plainly(invocation);
            }
            // The application's own task may go on with the value, so it must not be given a null in its place.
            boolean quiet =
                    tick.job.isAnnotated() || method.resultType() == void.class || method.resultType() == Void.class;
            if (byTick == null) {
                return next.invoke(invocation, new JobEntry(method.method(), null, quiet, false, null));
            }
            return tick.job.isAnnotated() ? byTick.onTick(invocation, tick) : byTick.inTask(invocation, tick, quiet);
        }

        private @Nullable Object plainly(MethodInvocation invocation) throws Throwable {
            try {
                return next.invoke(invocation, EntryPoint.PLAIN);
            } catch (IdempotentException.Duplicate refusal) {
                if (byTick == null || !method.annotation().message().isEmpty() || !mayBeScheduler()) {
                    throw refusal;
                }
                throw ErrorCode.DUPLICATE
                        .exception(refusal.getMessage() + " If a schedule that is registered in code" + " calls "
                                + method.label() + ", make its task with IdempotentJobs.task.")
                        .withReference(refusal.reference());
            }
        }

        /** Spring calls a reactive method once, and subscribes on each tick. A retry subscribes from another thread. */
        private @Nullable Object onEachSubscription(MethodInvocation invocation) throws Throwable {
            Object plain = byTick == null ? plainly(invocation) : null;
            AtomicReference<@Nullable Tick> latest = new AtomicReference<>();
            return Subscriptions.each(method.returnType(), () -> {
                Tick now = tick();
                Tick tick = latest.updateAndGet(before -> now != null ? now : before);
                return tick == null && plain != null ? plain : invokeFor(tick, invocation);
            });
        }
    }

    /** A class of its own, so that it is loaded only where Reactor is present. */
    private static final class Subscriptions {

        static @Nullable Object each(ReturnType type, Invocation call) {
            Supplier<Publisher<?>> begin =
                    () -> (Publisher<?>) Objects.requireNonNull(type.toPublisher(Invocation.unchecked(call)));
            return type.fromPublisher(
                    type.style() == ReturnType.Style.MONO
                            ? Mono.defer(() -> Mono.from(begin.get()))
                            : Flux.defer(() -> Flux.from(begin.get())));
        }
    }
}
