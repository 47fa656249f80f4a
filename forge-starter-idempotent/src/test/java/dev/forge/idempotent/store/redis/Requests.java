package dev.forge.idempotent.store.redis;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Requests whose content does not matter. */
final class Requests {

    private Requests() {}

    static Request any() {
        return new Request(null, new byte[0]);
    }

    static List<Request> givenTo(Consumer<Request> taker, int count) {
        List<Request> requests = Stream.generate(Requests::any).limit(count).toList();
        requests.forEach(taker);
        return requests;
    }
}
