package dev.forge.idempotent.call.refusal;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import org.springframework.context.MessageSource;
import org.springframework.context.support.ResourceBundleMessageSource;

/** Puts a refusal into the caller's language. */
public final class ErrorMessages {

    private final ResourceBundleMessageSource builtIn = new ResourceBundleMessageSource();
    private final MessageSource application;

    public ErrorMessages(MessageSource application) {
        this.application = application;
        builtIn.setBasename("dev.forge.idempotent.messages");
        builtIn.setBundleClassLoader(ErrorMessages.class.getClassLoader());
        builtIn.setDefaultEncoding(StandardCharsets.UTF_8.name());
        builtIn.setFallbackToSystemLocale(false);
    }

    /** {@code message} is the operation's own text or code for a rejection, or empty. */
    public IdempotentException of(ErrorCode error, String message, Locale locale) {
        boolean rejection = error == ErrorCode.DUPLICATE || error == ErrorCode.IN_PROGRESS;
        if (rejection && !message.isEmpty()) {
            return error.exception(Objects.toString(application.getMessage(message, null, message, locale), message));
        }
        return error.exception(builtIn.getMessage(error.code(), null, known(locale)));
    }

    /** The {@code duplicate} of a request that brought no key. */
    public IdempotentException equalRequest(Duration expire, Locale locale) {
        long seconds = (expire.toMillis() + 999) / 1000;
        int unit = seconds % 3600 == 0 ? 3600 : seconds % 60 == 0 ? 60 : 1;
        String time = builtIn.getMessage("time." + unit, new Object[] {seconds / unit}, known(locale));
        return ErrorCode.DUPLICATE.exception(builtIn.getMessage("equal_request", new Object[] {time}, known(locale)));
    }

    /** The {@code conflict} of a call that has stopped part-way, because a guarded call inside it was a duplicate. */
    public IdempotentException stepRefused(Locale locale) {
        return ErrorCode.CONFLICT.exception(builtIn.getMessage("step_refused", null, known(locale)));
    }

    /** A client picks the locale, and the bundle keeps an entry for each that it is asked for. */
    private static Locale known(Locale locale) {
        return locale.getLanguage().equals(Locale.CHINESE.getLanguage()) ? Locale.CHINESE : Locale.ROOT;
    }
}
