package dev.forge.idempotent.web.graphql;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** The items of a mutation that returns a stream. GraphQL collects them into a list, so that list is its result. */
final class StreamedList {

    private volatile @Nullable List<Object> whole;
    private volatile List<?> replayed = List.of();

    /** The method's stream, whose items are noted as they pass. */
    Flux<Object> noting(Publisher<?> stream) {
        return Flux.defer(() -> {
            List<Object> items = Collections.synchronizedList(new ArrayList<>());
            return Flux.<Object>from(stream).doOnNext(items::add).doOnComplete(() -> whole = new ArrayList<>(items));
        });
    }

    /** Null unless the method's stream has completed. */
    @Nullable
    List<Object> whole() {
        return whole;
    }

    void replay(List<?> items) {
        replayed = items;
    }

    /** The guarded stream, which is empty for a duplicate, and then the items that were stored. */
    Flux<Object> orReplayed(Publisher<?> guarded) {
        return Flux.<Object>from(guarded).concatWith(Flux.defer(() -> Flux.fromIterable(replayed)));
    }
}
