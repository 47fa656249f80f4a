package dev.forge.idempotent.call;

import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Looks along an exception's causes. */
public final class Causes {

    /** A chain of causes can be a ring. */
    private static final int MAX_DEPTH = 32;

    private Causes() {}

    /** The exception, then its causes. */
    public static Stream<Throwable> of(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_DEPTH);
    }

    static boolean any(Throwable failure, Predicate<Throwable> test) {
        return of(failure).anyMatch(test);
    }
}
