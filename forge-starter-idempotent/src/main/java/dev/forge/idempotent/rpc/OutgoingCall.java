package dev.forge.idempotent.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A request to another service, or a call of a retried method, however often it is repeated. */
public final class OutgoingCall {

    private final @Nullable Attempt madeIn;
    private @Nullable Attempt namedIn;
    private @Nullable String id;

    /** A call that this thread is making. */
    public OutgoingCall() {
        this(Attempt.current());
    }

    public OutgoingCall(@Nullable Attempt madeIn) {
        this.madeIn = madeIn;
    }

    /** The key of a request that this thread is about to send. */
    public static UUID keyFor(String target) {
        return new OutgoingCall().key(null, target);
    }

    /**
     * The key of a request.
     *
     * @param subscribedIn the attempt in the Reactor context, if the request is a publisher
     * @param target its method and path. The query and the body do not count: if they held the time, each attempt would run
     */
    public UUID key(@Nullable Attempt subscribedIn, String target) {
        return UUID.nameUUIDFromBytes(id(subscribedIn, target).getBytes(UTF_8));
    }

    /** Random, unless it is within an attempt: then it is the id that the same call had in the attempts before. */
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
