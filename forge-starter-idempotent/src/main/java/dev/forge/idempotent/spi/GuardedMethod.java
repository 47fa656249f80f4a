package dev.forge.idempotent.spi;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** A method that {@link Idempotent} applies to, with its settings resolved. */
public interface GuardedMethod {

    /** The bean's own declaration of the method. */
    Method method();

    Class<?> beanClass();

    /** The bean's type with its type arguments, which for a lambda are not in its class. */
    ResolvableType beanType();

    Idempotent annotation();

    /** Whether it is guarded through its class or the pointcut, with no annotation of its own. */
    boolean isImplicit();

    /** Whether its calls are guarded now, by its own {@code enabled} or else by the global switch. */
    boolean isEnabled();

    /** Whether its calls all run now, and are only counted, by its own {@code dryRun} or else by the global switch. */
    boolean isDryRun();

    /** Counts and logs an integration's own refusal of a call that has no key yet, and gives it its reference. */
    IdempotentException report(IdempotentException refusal);

    /** Throws such a refusal. In a dry run it calls the method instead. */
    default @Nullable Object refuse(IdempotentException refusal, MethodInvocation invocation) throws Throwable {
        IdempotentException reported = report(refusal);
        if (isDryRun()) {
            return invocation.proceed();
        }
        throw reported;
    }

    /** Says, while adapting, each {@link EntryPoint#route} that its calls can have, so that a client's key can be looked up. */
    void addRoutes(Supplier<List<String>> routes);

    /** The operation's name, as metrics show it. */
    String name();

    /** The method's name, for error messages. */
    String label();

    Policy policy();

    ReturnType returnType();

    /** The type of its value, inside any future or publisher. */
    Type resultType();

    /** The most bytes that a stored result may take. */
    int maxResultBytes();

    default ReturnType.Style style() {
        return returnType().style();
    }

    default boolean hasBusinessKey() {
        return !annotation().key().isEmpty() || !annotation().keyGenerator().isEmpty();
    }

    /** Whether any parameter goes into keys and fingerprints. The framework's own and the ignored ones do not. */
    boolean countsArguments();

    /** Those arguments, as a value to hash. */
    @Nullable
    Object counted(@Nullable Object[] arguments);

    /** Whether it is the innermost guarded call on this thread, so that a call of it now comes from itself. */
    boolean isRunningHere();

    /** Whether its SpEL reads {@code #item}. */
    boolean readsItem();

    /** Says, while adapting, that calls come through {@link #beginItem}. Only then may SpEL read {@code #item}. */
    void takeAsBatch();

    /** Makes a call's key, or throws {@code key_missing} or {@code key_invalid}. */
    Call begin(@Nullable Object[] arguments, EntryPoint entry);

    /** The same for one item of a batch. */
    Call beginItem(@Nullable Object[] arguments, @Nullable Object item, EntryPoint entry);

    Batch newBatch();

    /** The rest of the advice and the method, to run once on this thread. */
    Invocation proceeding(MethodInvocation invocation);

    /** The same with other arguments. */
    Invocation proceeding(MethodInvocation invocation, @Nullable Object[] arguments);
}
