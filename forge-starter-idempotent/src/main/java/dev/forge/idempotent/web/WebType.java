package dev.forge.idempotent.web;

import dev.forge.idempotent.support.Supertypes;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Locale;
import java.util.TimeZone;
import org.springframework.beans.BeanUtils;
import org.springframework.core.ResolvableType;

/** The kinds of type that the web frameworks give a handler or take from it. By name, since either stack may be absent. */
enum WebType {
    REQUEST(
            "jakarta.servlet.ServletRequest",
            "org.springframework.http.server.reactive.ServerHttpRequest",
            "org.springframework.web.context.request.WebRequest",
            "org.springframework.web.multipart.MultipartRequest",
            "org.springframework.web.server.ServerWebExchange"),
    /** Read from the request's line or headers, where a parameter of the type has no annotation. */
    REQUEST_DETAIL(
            Locale.class.getName(),
            TimeZone.class.getName(),
            ZoneId.class.getName(),
            "org.springframework.http.HttpMethod"),
    INPUT("java.io.InputStream", "java.io.Reader"),
    UPLOAD(
            "jakarta.servlet.http.Part",
            "org.springframework.http.codec.multipart.Part",
            "org.springframework.web.multipart.MultipartFile"),
    /** Holds a body, now or later. */
    WRAPPER("org.reactivestreams.Publisher", "org.springframework.http.HttpEntity"),
    OUTPUT("java.io.OutputStream", "java.io.Writer"),
    /** With one of these, as with an {@link #OUTPUT}, a handler can put more into its response than its value. */
    SIDE_CHANNEL(
            "jakarta.servlet.ServletResponse",
            "org.springframework.http.server.reactive.ServerHttpResponse",
            "org.springframework.ui.Model",
            "org.springframework.ui.ModelMap",
            "org.springframework.web.context.request.NativeWebRequest",
            "org.springframework.web.server.ServerWebExchange"),
    STREAM(
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    @SuppressWarnings("ImmutableEnumChecker") // Never changed.
    private final String[] names;

    WebType(String... names) {
        this.names = names;
    }

    boolean includes(Class<?> type) {
        return Supertypes.isAny(type, names);
    }

    /** Whether its values hold only what the client sent, because no constructor of the application's makes them. */
    static boolean isPlain(ResolvableType type) {
        Class<?> raw = type.toClass();
        if (type.isArray()) {
            return isPlain(type.getComponentType());
        }
        if (BeanUtils.isSimpleValueType(raw) || UPLOAD.includes(raw)) {
            return true;
        }
        return (raw.getName().startsWith("java.") || WRAPPER.includes(raw))
                && Arrays.stream(type.getGenerics()).allMatch(WebType::isPlain);
    }
}
