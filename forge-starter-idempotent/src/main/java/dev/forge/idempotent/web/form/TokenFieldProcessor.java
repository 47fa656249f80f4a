package dev.forge.idempotent.web.form;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.web.RequestView;
import jakarta.servlet.http.HttpServletRequest;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.support.RequestDataValueProcessor;

/** Adds a token to the forms that need one, after what the application's own processor does to them. */
final class TokenFieldProcessor implements RequestDataValueProcessor {

    private static final Log log = LogFactory.getLog(TokenFieldProcessor.class);

    /** Says of the form that is being rendered whether it still needs a token. */
    private static final String NEEDED = TokenFieldProcessor.class.getName();

    private final @Nullable RequestDataValueProcessor own;
    private final Supplier<TokenForms> forms;
    private final Supplier<String> tokens;

    TokenFieldProcessor(@Nullable RequestDataValueProcessor own, Supplier<TokenForms> forms, Supplier<String> tokens) {
        this.own = own;
        this.forms = forms;
        this.tokens = tokens;
    }

    @Override
    public String processAction(HttpServletRequest request, String action, String method) {
        request.setAttribute(NEEDED, needsToken(request, action, method));
        return own == null ? action : own.processAction(request, action, method);
    }

    /** Thymeleaf passes null for an action or a method that is empty. */
    private boolean needsToken(HttpServletRequest request, @Nullable String action, @Nullable String method) {
        try {
            return method != null
                    && !method.equalsIgnoreCase("get")
                    && forms.get().needsToken(action == null ? "" : action, request);
        } catch (IllegalArgumentException noAddress) {
            return false;
        }
    }

    @Override
    public @Nullable Map<String, String> getExtraHiddenFields(HttpServletRequest request) {
        // First, since a CSRF token may begin the session that our token is to be bound to.
        Map<String, String> others = own == null ? null : own.getExtraHiddenFields(request);
        if (!Boolean.TRUE.equals(request.getAttribute(NEEDED))) {
            return others;
        }
        request.setAttribute(NEEDED, false);
        Map<String, String> fields = new LinkedHashMap<>(others == null ? Map.of() : others);
        try {
            fields.put(RequestView.FORM_TOKEN, tokens.get());
        } catch (IdempotentException storeIsDown) {
            // The page may be half sent, and is of use without its form.
            log.debug("A form is shown without its token, so its post will be refused", storeIsDown);
        }
        return fields;
    }

    /** The fields for a form whose start tag is complete, unless a processor has been shown that form. */
    Map<String, String> fieldsIfUnseen(HttpServletRequest request, String action, String method) {
        if (request.getAttribute(NEEDED) == null) {
            processAction(request, action, method);
        }
        Map<String, String> fields = getExtraHiddenFields(request);
        request.removeAttribute(NEEDED);
        return fields == null ? Map.of() : fields;
    }

    @Override
    public String processFormFieldValue(HttpServletRequest request, @Nullable String name, String value, String type) {
        return own == null ? value : own.processFormFieldValue(request, name, value, type);
    }

    @Override
    public String processUrl(HttpServletRequest request, String url) {
        return own == null ? url : own.processUrl(request, url);
    }
}
