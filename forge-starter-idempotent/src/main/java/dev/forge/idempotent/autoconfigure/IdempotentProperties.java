package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.OnUnavailable;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.unit.DataSize;

/**
 * The settings under {@code idempotent}.
 *
 * @param enabled Whether calls are guarded. An annotation's own "enabled" outranks it.
 * @param dryRun Whether every call runs, and what would have been stopped is only counted and logged. An annotation's own "dryRun" outranks it.
 * @param store Where records are kept. The memory store guards one process alone.
 * @param expire How long a finished call is remembered, counted from its end.
 * @param lease How long a crashed call blocks its key. It is renewed while the call runs.
 * @param waitFor How long a replaying duplicate waits for the first call.
 * @param maxExecution How long a future that never ends keeps its key.
 * @param maxWaiters How many threads may wait for other calls. More get in_progress.
 * @param maxResultSize Largest result that is stored for replay.
 * @param unless SpEL on #result that is true for a failed call, for operations with no "unless" of their own.
 * @param onUnavailable What calls do while Redis is down.
 * @param order Order of the aspect among the application's own. Security checks stand outside it at any order.
 * @param pointcut AspectJ expression for methods to guard with the defaults, without an annotation.
 */
@ConfigurationProperties("idempotent")
record IdempotentProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("false") boolean dryRun,
        @DefaultValue("redis") Store store,

        @DefaultValue("10m") @DurationUnit(ChronoUnit.SECONDS)
        Duration expire,

        @DefaultValue("15s") @DurationUnit(ChronoUnit.SECONDS)
        Duration lease,

        @DefaultValue("10s") @DurationUnit(ChronoUnit.SECONDS)
        Duration waitFor,

        @DefaultValue("1h") @DurationUnit(ChronoUnit.SECONDS)
        Duration maxExecution,

        @DefaultValue("128") int maxWaiters,
        @DefaultValue("1MB") DataSize maxResultSize,
        @DefaultValue("") String unless,
        @DefaultValue("proceed") OnUnavailable onUnavailable,
        @DefaultValue("1000") int order,
        @DefaultValue("") String pointcut,
        @DefaultValue Caller caller,
        @DefaultValue Memory memory,
        @DefaultValue Unconfirmed unconfirmed,
        @DefaultValue Token token,
        @DefaultValue Derived derived,
        @DefaultValue ClientKeys clientKey,
        @DefaultValue Messages message) {

    /** The kinds of store. */
    public enum Store {
        REDIS,
        MEMORY
    }

    /**
     * How the caller is found.
     *
     * @param idHeaders Headers that name the tenant or the user.
     * @param credentialHeaders Headers that tell callers apart when there is no principal.
     */
    public record Caller(
            @DefaultValue({"X-Tenant-Id", "tenant-id", "X-User-Id", "X-API-Key"})
            List<String> idHeaders,

            @DefaultValue({"Authorization", "Cookie", "X-Auth-Token", "X-Access-Token", "X-Token", "token", "satoken"})
            List<String> credentialHeaders) {}

    /**
     * The memory store.
     *
     * @param maxSize Heap that the memory store may fill before it refuses new keys.
     */
    public record Memory(@DefaultValue("64MB") DataSize maxSize) {}

    /**
     * What an instance remembers, for an outage or for a store that loses records.
     *
     * @param maxRecords Most records that are kept. Beyond it the oldest are dropped.
     * @param maxSize Most heap that those records and their results may take. By default, an eighth of the heap at most.
     * @param shutdownTimeout How long a shutdown waits for a store that is down or failing over, to give it those records.
     */
    public record Unconfirmed(
            @DefaultValue("100000") int maxRecords,
            @Nullable DataSize maxSize,

            @DefaultValue("20s") @DurationUnit(ChronoUnit.SECONDS)
            Duration shutdownTimeout) {}

    /**
     * One-time tokens.
     *
     * @param expire How long a token is good for.
     */
    public record Token(
            @DefaultValue("10m") @DurationUnit(ChronoUnit.SECONDS)
            Duration expire) {}

    /**
     * Keys that are derived from the request.
     *
     * @param expire How long a derived key is remembered. By default idempotent.expire.
     */
    public record Derived(
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration expire) {}

    /**
     * Keys that clients send.
     *
     * @param expire How long a client's key is remembered. By default idempotent.expire.
     */
    public record ClientKeys(
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration expire) {}

    /**
     * Listeners' keys.
     *
     * @param expire How long a message is remembered. By default idempotent.expire.
     */
    public record Messages(
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration expire) {}
}
