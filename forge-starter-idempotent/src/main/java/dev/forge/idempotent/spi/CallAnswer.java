package dev.forge.idempotent.spi;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContextHolder;

/** How a duplicate or a refusal is answered. It is one part of an {@link EntryPoint}. */
public interface CallAnswer {

    /** The value that a duplicate returns. */
    default @Nullable Object replay(Call call, Result result) {
        return call.decode(result);
    }

    /** Answers this call's own refusal. A nested call's refusal does not come here. */
    default @Nullable Object refuse(IdempotentException refusal) {
        throw refusal;
    }

    default Locale locale() {
        return LocaleContextHolder.getLocale();
    }
}
