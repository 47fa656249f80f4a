package dev.forge.idempotent.call;

import dev.forge.idempotent.OnUnavailable;
import dev.forge.idempotent.engine.Terms;
import dev.forge.idempotent.key.Expression;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The application's settings for operations that have none of their own. */
public record Defaults(Terms terms, @Nullable Expression unless) {

    public Terms with(
            @Nullable Duration expire,
            @Nullable Duration lease,
            @Nullable Duration waitFor,
            OnUnavailable onUnavailable) {
        return new Terms(
                Objects.requireNonNullElse(expire, terms.expire()),
                Objects.requireNonNullElse(lease, terms.lease()),
                Objects.requireNonNullElse(waitFor, terms.waitFor()),
                onUnavailable == OnUnavailable.DEFAULT ? terms.failClosed() : onUnavailable == OnUnavailable.FAIL);
    }
}
