package dev.forge.idempotent.web.form;

import static org.springframework.web.util.HtmlUtils.htmlEscape;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.web.ProblemResponses;
import dev.forge.idempotent.web.Response;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * A refusal in words for the person who sent a form. The application's own view gets it as {@code refusal}.
 *
 * @param language of the words, as a tag
 * @param title what has happened
 * @param text what that means, and what to do
 * @param message the refusal's own words, where they are fit for a person; else empty
 * @param reference what to quote to support
 */
public record RefusalPage(
        int status,
        String code,
        String language,
        String title,
        String text,
        String message,
        @Nullable String reference) {

    /** The name under which a view finds it. */
    public static final String ATTRIBUTE = "refusal";

    private static final String HTML = """
            <!doctype html>
            <html lang="%s">
            <meta charset="utf-8">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <meta name="color-scheme" content="light dark">
            <title>%s</title>
            <body style="max-width: 34rem; margin: 14vh auto; padding: 0 1.25rem; font: 1.05rem/1.55 system-ui, sans-serif">
            <h1 style="font-size: 1.6rem; line-height: 1.25">%<s</h1>
            <p>%s</p>
            <p>%s</p>
            <p style="opacity: .7; font-size: .85rem; overflow-wrap: anywhere">%s</p>
            </html>
            """;

    public static RefusalPage of(IdempotentException refusal, Locale locale) {
        String language = locale.getLanguage().equals("zh") ? "zh" : "en";
        ResourceBundle words = wordsIn(language);
        ErrorCode error = refusal.error();
        String kind = switch (error) {
            case RESULT_UNAVAILABLE -> ErrorCode.DUPLICATE.code();
            case KEY_MISSING -> ErrorCode.KEY_INVALID.code();
            default -> error.code();
        };
        // Asked for in any case, since it logs the cause of a bad key.
        String detail = ProblemResponses.detailOf(refusal);
        return new RefusalPage(
                error.httpStatus(),
                error.code(),
                language,
                words.getString("page.title." + kind),
                words.getString("page.text." + kind),
                error == ErrorCode.DUPLICATE ? detail : "",
                refusal.reference());
    }

    public Response response() {
        String quote = reference == null ? "" : wordsIn(language).getString("page.reference") + " " + reference;
        String html = HTML.formatted(language, escaped(title), escaped(text), escaped(message), escaped(quote));
        return new Response(
                status,
                Map.of(
                        HttpHeaders.CONTENT_TYPE, List.of("text/html;charset=UTF-8"),
                        HttpHeaders.CONTENT_LANGUAGE, List.of(language)),
                html.getBytes(StandardCharsets.UTF_8),
                false);
    }

    private static String escaped(String text) {
        return htmlEscape(text, StandardCharsets.UTF_8.name());
    }

    /** English is the root bundle. Asking for it by name would fall back on the server's language. */
    private static ResourceBundle wordsIn(String language) {
        return ResourceBundle.getBundle(
                "dev.forge.idempotent.messages", language.equals("zh") ? Locale.CHINESE : Locale.ROOT);
    }
}
