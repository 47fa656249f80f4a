package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Libraries;
import dev.forge.idempotent.codec.value.LibraryType;
import dev.forge.idempotent.codec.value.LibraryType.Call;
import java.util.function.Consumer;

/** Keeps the storing of a result from loading what the method did not load. */
final class LazyLoading {

    private static final ClassValue<Consumer<Object>> CHECKS = new ClassValue<>() {
        @Override
        protected Consumer<Object> computeValue(Class<?> type) {
            LibraryType lazy = LibraryType.find(type, Libraries.HIBERNATE_PROXY, Libraries.HIBERNATE_COLLECTION);
            if (lazy == null) {
                return value -> {};
            }
            Call isLoaded = lazy.sibling("org.hibernate.Hibernate").call("isInitialized", Object.class);
            return value -> {
                if (!(boolean) isLoaded.onClass(value)) {
                    throw new CodecException("it is a lazy association that is not loaded")
                            .withRemedy("Fetch it in the method, or return a DTO without it");
                }
            };
        }
    };

    private LazyLoading() {}

    static void requireLoaded(Object value) {
        CHECKS.get(value.getClass()).accept(value);
    }
}
