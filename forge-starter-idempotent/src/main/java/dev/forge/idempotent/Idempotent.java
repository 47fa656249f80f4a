package dev.forge.idempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a method once among the calls that share a key, on any number of instances.
 *
 * <p>It works on methods, classes and interfaces, and as a meta-annotation. Like {@code @Transactional} it guards
 * calls that pass the bean's proxy, so a bean's calls to itself are not guarded.
 *
 * <p>{@link #expire}, {@link #lease}, {@link #waitFor}, {@link #enabled}, {@link #dryRun} and {@link #message} take
 * {@code ${placeholders}}. A duration is written {@code 500ms}, {@code 10m} or {@code PT1H}; a bare number is seconds.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Idempotent {

    /**
     * The business key, in SpEL over parameters and beans. A list such as {@code {#a, #b}} is a key of several parts.
     * Without it the key is derived from the caller, the request and the arguments.
     */
    String key() default "";

    /** The name of an {@link IdempotentKeyGenerator} bean, instead of {@link #key}. */
    String keyGenerator() default "";

    /** SpEL over parameters and beans, as on {@code @Cacheable}. Unless it is true, the method runs unguarded. */
    String condition() default "";

    /** Whether the client must send a key or a token. */
    KeySource source() default KeySource.AUTO;

    /** How the caller counts. */
    Scope scope() default Scope.AUTO;

    /**
     * The operation: by default the bean's class, the method and its parameter types. Set it to survive a rename, or to
     * share keys between methods.
     */
    String name() default "";

    /** What must match when a key returns: SpEL, or {@code "none"}. By default the arguments. */
    String fingerprint() default "";

    /** What a duplicate gets. */
    Mode mode() default Mode.AUTO;

    /** How long a finished call is remembered, counted from its end. By default {@code idempotent.expire}. */
    String expire() default "";

    /** How long a crashed call blocks its key; renewed while the call runs. By default {@code idempotent.lease}. */
    String lease() default "";

    /** How long a replaying duplicate waits for the first call. By default {@code idempotent.wait-for}. */
    String waitFor() default "";

    /** SpEL on {@code #result}: true means that the call failed. By default {@code idempotent.unless}. */
    String unless() default "";

    /** Exceptions after which the effect may have happened. The key then stays taken. Causes count too. */
    Class<? extends Throwable>[] keepOn() default {};

    /** What happens while Redis is down. By default {@code idempotent.on-unavailable}. */
    OnUnavailable onUnavailable() default OnUnavailable.DEFAULT;

    /** {@code "true"} or {@code "false"} outranks {@code idempotent.enabled}. */
    String enabled() default "";

    /**
     * {@code "true"} or {@code "false"} outranks {@code idempotent.dry-run}. In a dry run keys are recorded as usual, but every
     * call runs, and what would have been stopped is only counted and logged.
     */
    String dryRun() default "";

    /** The text of a {@code duplicate} or {@code in_progress} rejection, or a {@code MessageSource} code. */
    String message() default "";

    /** Also records the call in the method's own database transaction, so that its effect there happens once. */
    boolean ledger() default false;
}
