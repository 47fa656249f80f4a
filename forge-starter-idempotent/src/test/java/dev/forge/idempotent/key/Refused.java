package dev.forge.idempotent.key;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.ErrorCode;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

final class Refused {

    private Refused() {}

    static AbstractThrowableAssert<?, ?> with(ErrorCode error, ThrowingCallable call) {
        return assertThatThrownBy(call).isInstanceOf(error.exception("").getClass());
    }
}
