package dev.forge.idempotent.caller;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;

/**
 * Tells by its stack whether a thread was running a listener or a scheduled job when it made a call. A thread's name or
 * origin cannot tell, because one pool may run both jobs and requests' work, and most containers have no hook. What is not
 * recognised counts as a lost caller, which is the safe mistake.
 *
 * <p>Few calls ever need the answer. So the stack is read only when it is asked for, and a call that leaves its thread
 * takes it along as an exception's trace, which is cheap for as long as nobody reads it.
 */
public final class JobDetector {

    /** What containers and schedulers call. A plain "Listener" or "Job" is as often a request's callback or task. */
    private static final Predicate<String> DRIVEN = Pattern.compile(
                    ".*(MessageListener|JobHandler|ElasticJob|SchedulingAwareRunnable)|com\\.rabbitmq\\.client\\.Consumer"
                            + "|org\\.(quartz|springframework\\.batch\\.core(\\.job)?)\\.Job")
            .asMatchPredicate();

    /** With {@code @Async} such a method has no container beneath it. */
    private static final Predicate<String> MARK =
            Pattern.compile(".*(Listener|Job|\\.Scheduled|\\.Schedules)").asMatchPredicate();

    /** A task that submits itself again must not keep the stacks of all its runs. */
    private static final int MAX_THREADS = 8;

    /** Soft, so that it holds no class loader for good. */
    private static final Map<Named, Predicate<String>> ENTRY_POINTS = new ConcurrentReferenceHashMap<>();

    private record Named(String className, @Nullable ClassLoader context) {

        /** The common pool's context loader does not see into an executable jar. */
        Predicate<String> entryPoints() {
            boolean seesUs = context != null && ClassUtils.isVisible(JobDetector.class, context);
            return entryPointsOf(className, seesUs ? context : JobDetector.class.getClassLoader());
        }
    }

    /** One thread's stack, and the answer for the threads that handed it its work. */
    private record Stack(Throwable trace, @Nullable ClassLoader context, BooleanSupplier before, int threads)
            implements BooleanSupplier {

        @Override
        public boolean getAsBoolean() {
            return before.getAsBoolean()
                    || Arrays.stream(trace.getStackTrace())
                            .anyMatch(frame -> ENTRY_POINTS
                                    .computeIfAbsent(new Named(frame.getClassName(), context), Named::entryPoints)
                                    .test(frame.getMethodName()));
        }
    }

    private final Thread thread = Thread.currentThread();
    private volatile @Nullable BooleanSupplier answer;

    JobDetector() {}

    /** Keeps what {@link #isJob} needs, which must be done before the call leaves its thread. */
    public void keep() {
        if (answer == null && thread.equals(Thread.currentThread())) {
            answer = ofThisThread();
        }
    }

    boolean isJob() {
        keep();
        BooleanSupplier kept = answer;
        return kept != null && kept.getAsBoolean();
    }

    /** No request's work comes to the main thread, so all of that is a job. */
    static BooleanSupplier ofThisThread() {
        if (Parent.ofThread() != null || Thread.currentThread().getName().equals("main")) {
            return () -> true;
        }
        CarriedCaller carried = CarriedCaller.current();
        BooleanSupplier before = carried == null ? () -> false : carried.job();
        int threads = before instanceof Stack earlier ? earlier.threads() + 1 : 1;
        return threads > MAX_THREADS
                ? before
                : new Stack(new Throwable(), Thread.currentThread().getContextClassLoader(), before, threads);
    }

    /** Tests the names of a class's methods. */
    static Predicate<String> entryPointsOf(String className, @Nullable ClassLoader loader) {
        try {
            Class<?> type = ClassUtils.forName(className, loader);
            return isDriven(type) ? method -> true : markedMethods(type)::contains;
        } catch (ClassNotFoundException | LinkageError noBean) {
            // It is generated, or names a type that the application lacks.
            return method -> false;
        }
    }

    private static boolean isDriven(@Nullable Class<?> type) {
        return type != null
                && (DRIVEN.test(type.getName())
                        || isDriven(type.getSuperclass())
                        || Arrays.stream(type.getInterfaces()).anyMatch(JobDetector::isDriven));
    }

    private static Set<String> markedMethods(Class<?> type) {
        return Arrays.stream(type.getDeclaredMethods())
                .filter(method -> MergedAnnotations.from(method).stream()
                        .anyMatch(annotation -> MARK.test(annotation.getType().getName())))
                .map(Method::getName)
                .collect(Collectors.toSet());
    }
}
