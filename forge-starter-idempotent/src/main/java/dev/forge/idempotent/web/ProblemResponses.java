package dev.forge.idempotent.web;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.spi.SetUpFault;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;

/** Answers refusals as RFC 9457 problems, unless the application has a handler for them. */
public final class ProblemResponses {

    private static final Log log = LogFactory.getLog(ProblemResponses.class);
    private static final int MAX_WARNINGS = 1000;
    private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

    private static final ClassValue<ExceptionHandlerMethodResolver> HANDLERS = new ClassValue<>() {
        @Override
        protected ExceptionHandlerMethodResolver computeValue(Class<?> type) {
            return new ExceptionHandlerMethodResolver(type);
        }
    };

    private final SingletonSupplier<List<ControllerAdviceBean>> advice;
    private final @Nullable String view;

    ProblemResponses(ApplicationContext context, @Nullable String view) {
        this.view = StringUtils.hasText(view) ? view : null;
        advice = SingletonSupplier.of(() -> ControllerAdviceBean.findAnnotatedBeans(context));
    }

    /** The name of the application's view for a refusal, if it has one. */
    public @Nullable String view() {
        return view;
    }

    /** The refusal that a failure is, under the wrappers that futures put around it. */
    public static @Nullable IdempotentException refusalIn(@Nullable Throwable failure) {
        if (failure instanceof CompletionException || failure instanceof ExecutionException) {
            return refusalIn(failure.getCause());
        }
        return failure instanceof IdempotentException refusal ? refusal : null;
    }

    /** Whether the client is a browser that will show the answer as a page. */
    public static boolean wantsPage(@Nullable String accept) {
        // HttpURLConnection asks for text/html too, but not for this.
        return accept != null
                && accept.contains(MediaType.TEXT_HTML_VALUE)
                && (accept.contains(MediaType.APPLICATION_XHTML_XML_VALUE) || !accept.contains(MediaType.ALL_VALUE));
    }

    public static Response of(IdempotentException refusal) {
        ErrorCode error = refusal.error();
        return of(
                HttpStatus.valueOf(error.httpStatus()),
                error.code(),
                detailOf(refusal),
                error.isTransient() ? 1 : 0,
                refusal.reference());
    }

    /** What the client is told. Where the message may name the application's classes and fields, it goes to the log. */
    public static String detailOf(IdempotentException refusal) {
        String message = String.valueOf(refusal.getMessage());
        if (refusal.error() != ErrorCode.KEY_INVALID && refusal.error() != ErrorCode.KEY_MISSING) {
            return message;
        }
        String detail = ClientKey.explanationOf(refusal);
        if (detail == null) {
            detail = SetUpFault.is(refusal)
                    ? "The server cannot make a key for this request. Its log names the cause."
                    : refusal.error() == ErrorCode.KEY_MISSING
                            ? "A value that identifies this request is missing or blank."
                            : "No key can be made of this request. It may be too large, or hold an unexpected value. The server's log names the cause.";
        }
        if (!detail.equals(message)) {
            // A client can cause these at will, so each is a warning only once.
            if (WARNED.size() < MAX_WARNINGS && WARNED.add(message)) {
                log.warn(message);
            } else {
                log.debug(message);
            }
        }
        return detail;
    }

    /** Written here, so that it is the same under every JSON library and no advice can wrap it. */
    static Response of(
            HttpStatus status, String code, String detail, long retryAfterSeconds, @Nullable String reference) {
        Map<String, List<String>> headers = new LinkedHashMap<>();
        headers.put(HttpHeaders.CONTENT_TYPE, List.of(MediaType.APPLICATION_PROBLEM_JSON_VALUE));
        if (retryAfterSeconds > 0) {
            headers.put(HttpHeaders.RETRY_AFTER, List.of(Long.toString(retryAfterSeconds)));
        }
        Map<String, Object> problem = new TreeMap<>(Map.of(
                "type",
                "about:blank",
                "title",
                status.getReasonPhrase(),
                "status",
                status.value(),
                "detail",
                detail,
                "message",
                detail,
                "code",
                code));
        if (reference != null) {
            problem.put("reference", reference);
        }
        return new Response(status.value(), headers, json(problem), false);
    }

    /** An object of numbers and texts. */
    static byte[] json(Map<String, Object> members) {
        StringJoiner json = new StringJoiner(",", "{", "}");
        new TreeMap<>(members)
                .forEach((name, value) ->
                        json.add(quoted(name) + ":" + (value instanceof Number ? value : quoted(value.toString()))));
        return json.toString().getBytes(StandardCharsets.UTF_8);
    }

    private static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.chars().forEach(c -> {
            if (c < ' ') {
                quoted.append("\\u%04x".formatted(c));
            } else {
                quoted.append(c == '"' || c == '\\' ? "\\" : "").append((char) c);
            }
        });
        return quoted.append('"').toString();
    }

    /** Whether the exception handler that Spring would choose is one for refusals, and not one that catches all. */
    public boolean isApplicationsOwn(@Nullable Object handler, IdempotentException refusal) {
        Class<?> controller = handler instanceof HandlerMethod method ? method.getBeanType() : null;
        Stream<Class<?>> advising = advice.obtain().stream()
                .filter(bean -> bean.isApplicableToBeanType(controller))
                .flatMap(bean -> Stream.ofNullable(bean.getBeanType()));
        return Stream.concat(Stream.ofNullable(controller), advising)
                .flatMap(type -> Stream.ofNullable(HANDLERS.get(type).resolveMethodByThrowable(refusal)))
                .findFirst()
                .filter(method -> names(method, refusal))
                .isPresent();
    }

    private static boolean names(Method method, IdempotentException refusal) {
        ExceptionHandler annotation = AnnotatedElementUtils.findMergedAnnotation(method, ExceptionHandler.class);
        Class<?>[] caught =
                annotation != null && annotation.value().length > 0 ? annotation.value() : method.getParameterTypes();
        return Arrays.stream(caught)
                .anyMatch(type -> IdempotentException.class.isAssignableFrom(type) && type.isInstance(refusal));
    }
}
