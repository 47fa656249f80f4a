package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.DeclaredType.Writer;
import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Libraries;
import dev.forge.idempotent.codec.value.LibraryType;
import dev.forge.idempotent.codec.value.Scalar;
import dev.forge.idempotent.codec.value.Types;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Decides, once, how the values of a runtime class are written under a declared type, or refuses them. */
final class WriterChoice {

    private WriterChoice() {}

    static Writer of(DeclaredType declared, Class<?> runtime) {
        Scalar<?> scalar = Scalar.of(runtime);
        if (scalar != null) {
            return (out, value) -> out.scalar(scalar, value);
        }
        if (runtime == Optional.class) {
            return (out, value) -> out.optional(declared, (Optional<?>) value);
        }
        if (runtime.isArray()) {
            return runtime == declared.raw()
                    ? (out, value) -> out.array(declared, value)
                    : named(declared, runtime, runtime);
        }
        LibraryType proxy = LibraryType.find(runtime, Libraries.HIBERNATE_PROXY);
        if (proxy != null) {
            Function<Object, Object> unproxy = Libraries.unproxy(proxy);
            return ifLoaded((out, value) -> out.value(declared, unproxy.apply(value)));
        }
        Class<?> container = Types.isContainer(runtime) ? CollectionKind.replacing(runtime, declared.raw()) : null;
        if (container != null && declared.raw().isAssignableFrom(container)) {
            return container(declared, runtime, CollectionKind.CLASSES.indexOf(container));
        }
        Class<?> stored = Serializer.storedAs(runtime);
        return declared.proves(stored)
                ? object(declared.proven(DeclaredType.classId(stored)))
                : named(declared, stored, runtime);
    }

    private static Writer container(DeclaredType declared, Class<?> runtime, int kind) {
        Writer plain = (out, value) -> out.container(declared, kind, value);
        if (!Wrappers.is(runtime)) {
            return LibraryType.is(runtime, Libraries.HIBERNATE_COLLECTION) ? ifLoaded(plain) : plain;
        }
        // A set or a map is stored unwrapped, because the inner one may compare keys in its own way, as by ignoring
        // case.
        boolean keyed = Set.class.isAssignableFrom(runtime) || Map.class.isAssignableFrom(runtime);
        return (out, wrapper) -> {
            Object wrapped = Wrappers.unwrap(wrapper);
            if (keyed && !Wrappers.is(wrapped.getClass())) {
                out.value(declared, wrapped);
            } else {
                LazyLoading.requireLoaded(wrapped);
                plain.write(out, wrapper);
            }
        };
    }

    private static Writer ifLoaded(Writer writer) {
        return (out, value) -> {
            LazyLoading.requireLoaded(value);
            writer.write(out, value);
        };
    }

    private static Writer object(DeclaredType exact) {
        NamedInstances constants = exact.constants();
        if (constants == null) {
            Serializer serializer = exact.serializer();
            return (out, value) -> out.object(exact, serializer, value);
        }
        return (out, value) -> {
            String name = constants.nameOf(value);
            if (name == null) {
                out.object(exact, exact.serializer(), value);
            } else {
                out.constant(exact, name, value);
            }
        };
    }

    /** The allowed classes are checked last, so that an error never suggests allowing a class that would still fail. */
    private static Writer named(DeclaredType declared, Class<?> stored, Class<?> runtime) {
        if (stored.isHidden() || stored.getName().contains("$$")) {
            throw new CodecException(stored.getName() + " is a lambda or a proxy, not data");
        }
        DeclaredType exact = declared.narrowedTo(stored);
        Writer writer = exact.writer(runtime);
        if (!declared.classes().allows(stored)) {
            throw AllowedClasses.refusal(stored);
        }
        return (out, value) -> out.named(stored, writer, value);
    }
}
