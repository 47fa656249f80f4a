package dev.forge.idempotent.call;

import dev.forge.idempotent.OnUnavailable;
import dev.forge.idempotent.key.Expression;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Policy;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The application's settings for operations that have none of their own. */
public record Defaults(
        Policy policy,
        Duration derivedExpire,
        Duration clientExpire,
        Duration messageExpire,
        @Nullable Expression unless) {

    /** The least time for which a run's steps are remembered. */
    public Duration stepMemory() {
        return Collections.max(List.of(policy.expire(), clientExpire, messageExpire));
    }

    /** How long a key is remembered whose operation does not say. */
    public Duration expire(KeyKind kind, boolean ofMessage) {
        if (ofMessage) {
            return messageExpire;
        }
        return switch (kind) {
            case DERIVED -> derivedExpire;
            case CLIENT -> clientExpire;
            default -> policy.expire();
        };
    }

    public Policy with(
            @Nullable Duration expire,
            @Nullable Duration lease,
            @Nullable Duration waitFor,
            OnUnavailable onUnavailable) {
        return new Policy(
                Objects.requireNonNullElse(expire, policy.expire()),
                Objects.requireNonNullElse(lease, policy.lease()),
                Objects.requireNonNullElse(waitFor, policy.waitFor()),
                onUnavailable == OnUnavailable.DEFAULT ? policy.failClosed() : onUnavailable == OnUnavailable.FAIL);
    }
}
