package dev.forge.idempotent.call.envelope;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/** Opens Kotlin's {@code Result}, whose members Java cannot call. This is the one class that reads Kotlin's fields. */
public final class KotlinResult {

    private KotlinResult() {}

    /** Kotlin passes a {@code Result} as its content, and boxes it only where a type variable stands for it. */
    public static @Nullable Throwable exceptionIn(@Nullable Object value) {
        if (value == null) {
            return null;
        }
        return switch (value.getClass().getName()) {
            case "kotlin.Result" -> exceptionIn(new DirectFieldAccessor(value).getPropertyValue("value"));
            case "kotlin.Result$Failure" -> (Throwable) new DirectFieldAccessor(value).getPropertyValue("exception");
            default -> null;
        };
    }
}
