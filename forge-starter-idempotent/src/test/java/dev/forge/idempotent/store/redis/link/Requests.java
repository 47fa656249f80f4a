package dev.forge.idempotent.store.redis.link;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Requests whose content does not matter. */
public final class Requests {

    private Requests() {}

    public static RedisRequest any() {
        return new RedisRequest(null, new byte[0]);
    }

    static List<RedisRequest> givenTo(Consumer<RedisRequest> taker, int count) {
        List<RedisRequest> requests =
                Stream.generate(Requests::any).limit(count).toList();
        requests.forEach(taker);
        return requests;
    }
}
