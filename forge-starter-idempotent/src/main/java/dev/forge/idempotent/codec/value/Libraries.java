package dev.forge.idempotent.codec.value;

import dev.forge.idempotent.codec.value.LibraryType.Call;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The types of optional libraries that hashes and results both treat specially. */
public final class Libraries {

    public static final String HTTP_HEADERS = "org.springframework.http.HttpHeaders";
    public static final String PROTOBUF_MESSAGE = "com.google.protobuf.MessageLite";
    public static final String HIBERNATE_PROXY = "org.hibernate.proxy.HibernateProxy";
    public static final String HIBERNATE_COLLECTION = "org.hibernate.collection.spi.PersistentCollection";

    private Libraries() {}

    /** Copies {@code HttpHeaders}, which are a map in Spring 6 but not in Spring 7. */
    public static Map<String, List<String>> copyHeaders(Call forEach, Object headers) {
        Map<String, List<String>> copy = new LinkedHashMap<>();
        BiConsumer<String, List<String>> add = (name, values) -> copy.put(name, new ArrayList<>(values));
        forEach.nullableOn(headers, add);
        return copy;
    }

    /** Gives the entity behind a Hibernate proxy, loading it if need be. */
    public static Function<Object, Object> unproxy(LibraryType proxy) {
        Call unproxy = proxy.sibling("org.hibernate.Hibernate").call("unproxy", Object.class);
        return value -> unproxy.on(null, value);
    }
}
