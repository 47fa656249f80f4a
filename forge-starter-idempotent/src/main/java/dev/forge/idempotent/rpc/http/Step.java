package dev.forge.idempotent.rpc.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One logical call: a request, or a call of a retried method. It is made where the application makes that call. */
final class Step {

    private final @Nullable Attempt madeIn;
    private @Nullable Attempt namedIn;
    private @Nullable String id;

    Step() {
        this(Attempt.ofThread());
    }

    Step(@Nullable Attempt madeIn) {
        this.madeIn = madeIn;
    }

    /** A request's key. Its query and its body do not count: if they held the time, each attempt would run. */
    UUID key(@Nullable Attempt subscribedIn, String httpMethod, String path) {
        return UUID.nameUUIDFromBytes(id(subscribedIn, httpMethod + " " + path).getBytes(UTF_8));
    }

    /** Random, unless it is within an attempt: then it is what the same step was called in the attempts before. */
    @SuppressWarnings("ReferenceEquality")
    synchronized String id(@Nullable Attempt subscribedIn, String what) {
        Attempt attempt = subscribedIn != null ? subscribedIn : madeIn;
        if (id == null || attempt != namedIn) {
            id = attempt == null ? UUID.randomUUID().toString() : attempt.next(what);
            namedIn = attempt;
        }
        return id;
    }
}
