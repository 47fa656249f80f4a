package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Types;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.OutputStream;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sees through {@code Collections.unmodifiableMap} and its kin, which hide that a map ignores case or that a list is
 * not loaded yet. Their fields are closed, but serialization hands the wrapped collection to a stream that asks.
 */
final class Wrappers {

    private Wrappers() {}

    static boolean is(Class<?> type) {
        String name = type.getName();
        return name.startsWith("java.util.Collections$")
                && (name.contains("$Unmodifiable")
                        || name.contains("$Synchronized")
                        || name.contains("$Checked")
                        || name.endsWith("SetFromMap"));
    }

    /** The innermost collection that can be seen, which may be the wrapper itself. */
    static Object unwrap(Object wrapper) {
        Object inner;
        try (Peek peek = new Peek()) {
            peek.writeObject(wrapper);
            inner = peek.wrapped;
        } catch (IOException e) {
            throw CodecException.of(wrapper.getClass(), e);
        }
        if (inner == null || !Types.isContainer(inner.getClass())) {
            // An immutable collection has put its serial form in its place.
            if (inner != null && inner.getClass().getName().contains("Sorted")) {
                throw new CodecException(wrapper.getClass().getName() + " hides the order of a sorted collection");
            }
            return wrapper;
        }
        inner = is(inner.getClass()) ? unwrap(inner) : inner;
        return wrapper instanceof Set && inner instanceof Map<?, ?> map ? map.keySet() : inner;
    }

    /** Takes the wrapper's first field, and lets nothing inside it be written. */
    private static final class Peek extends ObjectOutputStream {

        private boolean entered;
        private @Nullable Object wrapped;

        Peek() throws IOException {
            super(OutputStream.nullOutputStream());
            enableReplaceObject(true);
        }

        @Override
        protected @Nullable Object replaceObject(Object object) {
            if (!entered) {
                entered = true;
                return object;
            }
            wrapped = wrapped == null ? object : wrapped;
            return null;
        }

        @Override
        protected void writeClassDescriptor(ObjectStreamClass descriptor) {}
    }
}
