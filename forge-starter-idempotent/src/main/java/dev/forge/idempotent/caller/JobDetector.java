package dev.forge.idempotent.caller;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.function.SingletonSupplier;

/**
 * Recognises a listener or a scheduled job by the thread's stack. A thread's name or origin cannot tell, because one pool
 * may run both jobs and requests' work, and most containers have no hook. What is not recognised counts as a lost
 * caller, which is the safe mistake.
 */
final class JobDetector {

    /** What containers and schedulers call. A plain "Listener" or "Job" is as often a request's callback or task. */
    private static final Predicate<String> DRIVEN = Pattern.compile(
                    ".*(MessageListener|JobHandler|ElasticJob|SchedulingAwareRunnable)|com\\.rabbitmq\\.client\\.Consumer"
                            + "|org\\.(quartz|springframework\\.batch\\.core(\\.job)?)\\.Job")
            .asMatchPredicate();

    /** With {@code @Async} such a method has no container beneath it. */
    private static final Predicate<String> MARK =
            Pattern.compile(".*(Listener|Job|\\.Scheduled|\\.Schedules)").asMatchPredicate();

    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    private static final ClassValue<Predicate<StackWalker.StackFrame>> ENTRY_POINTS = new ClassValue<>() {
        @Override
        protected Predicate<StackWalker.StackFrame> computeValue(Class<?> type) {
            if (isDriven(type)) {
                return frame -> true;
            }
            Set<String> marked = markedMethods(type);
            return frame -> !marked.isEmpty() && marked.contains(frame.getMethodName());
        }
    };

    private JobDetector() {}

    /** Whether this thread runs a listener or a job. No request's work comes to the main thread, so all of that is a job. */
    static boolean isCurrent() {
        return Parent.ofThread() != null
                || CarriedCaller.JOB.equals(CarriedCaller.current())
                || Thread.currentThread().getName().equals("main")
                || STACK.walk(frames -> frames.anyMatch(
                        frame -> ENTRY_POINTS.get(frame.getDeclaringClass()).test(frame)));
    }

    /**
     * Whether the call that this thread makes is no job's. The stack is walked when that is first asked, which must be
     * before the call leaves the thread.
     */
    static BooleanSupplier lostCaller() {
        Thread own = Thread.currentThread();
        return SingletonSupplier.of(() -> !(own.equals(Thread.currentThread()) && isCurrent()))::obtain;
    }

    private static boolean isDriven(@Nullable Class<?> type) {
        return type != null
                && (DRIVEN.test(type.getName())
                        || isDriven(type.getSuperclass())
                        || Arrays.stream(type.getInterfaces()).anyMatch(JobDetector::isDriven));
    }

    private static Set<String> markedMethods(Class<?> type) {
        try {
            return Arrays.stream(type.getDeclaredMethods())
                    .filter(method -> MergedAnnotations.from(method).stream()
                            .anyMatch(
                                    annotation -> MARK.test(annotation.getType().getName())))
                    .map(Method::getName)
                    .collect(Collectors.toSet());
        } catch (LinkageError optionalDependency) {
            // A library's class names a type that the application lacks. Spring could not have read it as a bean
            // either.
            return Set.of();
        }
    }
}
