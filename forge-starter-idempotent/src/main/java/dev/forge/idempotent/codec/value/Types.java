package dev.forge.idempotent.codec.value;

import dev.forge.idempotent.spi.Digest;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Component;

/** What hashes and results both ask about a class. */
public final class Types {

    /** Libraries whose collections keep nothing but their elements and caches in their fields. */
    private static final List<String> COLLECTION_LIBRARIES = List.of(
            "com.alibaba.fastjson",
            "com.google.common.collect.",
            "com.google.gson.",
            "com.google.protobuf.",
            "io.vavr.collection.",
            "it.unimi.dsi.fastutil.",
            "kotlin.collections.",
            "kotlinx.collections.",
            "org.apache.catalina.util.",
            "org.apache.commons.collections",
            "org.bson.",
            "org.eclipse.collections.",
            "org.hibernate.collection.",
            "org.springframework.messaging.",
            "org.springframework.util.");

    private static final List<String> STREAMS = List.of(
            "java.io.InputStream",
            "java.io.OutputStream",
            "java.io.Reader",
            "java.io.Writer",
            "java.nio.channels.Channel",
            "java.util.Enumeration",
            "java.util.Iterator",
            "java.util.concurrent.CompletionStage",
            "java.util.concurrent.Flow$Publisher",
            "java.util.concurrent.Future",
            "java.util.stream.BaseStream",
            "kotlin.sequences.Sequence",
            "kotlinx.coroutines.flow.Flow",
            "org.reactivestreams.Publisher",
            "org.springframework.core.io.InputStreamResource",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    private Types() {}

    /** Why the class cannot be read twice, or null if it can. */
    public static @Nullable String whyStream(Class<?> type) {
        return STREAMS.stream().anyMatch(name -> LibraryType.is(type, name))
                ? type.getName() + " is a stream or a future, not a value that can be read twice"
                : null;
    }

    public static boolean isContainer(Class<?> type) {
        return Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
    }

    /** Whether a collection class is only an implementation, which adds nothing to its elements. */
    public static boolean isStock(Class<?> type) {
        return isJdk(type) || COLLECTION_LIBRARIES.stream().anyMatch(type.getName()::startsWith);
    }

    public static boolean isComponent(Class<?> type) {
        return AnnotatedElementUtils.hasAnnotation(type, Component.class);
    }

    public static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
    }

    /** A 64-bit hash of the name of a class or a field, which is stored in place of the name. */
    public static long id(String name) {
        var sha256 = Digest.sha256();
        sha256.update(name.getBytes(StandardCharsets.UTF_8));
        return Digest.finish(sha256).high();
    }
}
