package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.support.EventLoops;
import dev.forge.idempotent.web.Recording;
import dev.forge.idempotent.web.Recording.Loss;
import dev.forge.idempotent.web.Response;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.util.FastByteArrayOutputStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * The response that a guarded handler writes. Its status and headers are its own until they are sent, so it can be
 * rendered and recorded after the real one has been cancelled or answered with a timeout.
 */
final class HeldReactiveResponse extends AbstractServerHttpResponse {

    private final ServerHttpResponse real;
    private final Recording recording = new Recording();
    private final Map<String, List<String>> setByFilters = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final FastByteArrayOutputStream held = new FastByteArrayOutputStream();
    private volatile boolean passedOn;
    private volatile boolean gone;

    HeldReactiveResponse(ServerHttpResponse real) {
        super(real.bufferFactory());
        this.real = real;
        setStatusCode(real.getStatusCode());
        real.getHeaders().forEach((name, values) -> setByFilters.put(name, List.copyOf(values)));
        put(setByFilters, getHeaders());
    }

    /** Sends a response that is complete. */
    static Mono<Void> send(Response whole, ServerHttpResponse response) {
        response.setRawStatusCode(whole.status());
        put(whole.headers(), response.getHeaders());
        exposeOurs(response.getHeaders());
        return whole.body().length == 0
                ? Mono.empty()
                : response.writeWith(
                        Mono.fromSupplier(() -> response.bufferFactory().wrap(whole.body())));
    }

    Recording recording() {
        return recording;
    }

    /** Nobody waits for the response any more. Tells whether it must be rendered all the same. */
    boolean cancel() {
        gone = true;
        return recording.isHolding();
    }

    /** Records the response, and only then lets the client have it. */
    Mono<Void> finish() {
        return setComplete().then(Mono.defer(() -> {
            if (passedOn) {
                return Mono.empty();
            }
            HttpStatusCode status = Objects.requireNonNullElse(getStatusCode(), HttpStatus.OK);
            Response rendered = new Response(status.value(), setByHandler(), held.toByteArrayUnsafe(), false);
            return after(recording.finish(rendered)).then(toReal(() -> send(rendered, real)));
        }));
    }

    /** What is rendered from here on is an error, and not the handler's value. */
    Mono<Void> abandon() {
        return Mono.defer(() -> {
            held.reset();
            return after(recording.giveUp(Loss.NOT_RENDERED));
        });
    }

    /** Ends a request that has failed, which is how a replay leaves the handler. */
    Mono<Void> fail(Throwable failure) {
        Response replay = recording.replay();
        if (replay != null) {
            return gone ? Mono.empty() : send(replay, real);
        }
        return abandon().then(Mono.defer(() -> gone ? Mono.empty() : Mono.error(failure)));
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // Spring's signature.
    public <T> T getNativeResponse() {
        return ServerHttpResponseDecorator.getNativeResponse(real);
    }

    @Override
    protected Mono<Void> writeWithInternal(Publisher<? extends DataBuffer> body) {
        if (!recording.isHolding()) {
            return passOn(() -> real.writeWith(body));
        }
        AtomicLong size = new AtomicLong();
        return Flux.<DataBuffer>from(body)
                .<DataBuffer>handle((buffer, beyondLimit) -> {
                    if (size.addAndGet(buffer.readableByteCount()) <= recording.limit()) {
                        hold(buffer);
                    } else {
                        beyondLimit.next(buffer);
                    }
                })
                .switchOnFirst((first, rest) -> {
                    if (!first.hasValue()) {
                        return rest.then();
                    }
                    Mono<DataBuffer> start =
                            Mono.fromSupplier(() -> bufferFactory().wrap(held.toByteArrayUnsafe()));
                    return after(recording.giveUp(Loss.TOO_LARGE))
                            .then(passOn(() -> real.writeWith(Flux.concat(start, rest))));
                })
                .then();
    }

    @Override
    protected Mono<Void> writeAndFlushWithInternal(Publisher<? extends Publisher<? extends DataBuffer>> body) {
        return after(recording.giveUp(Loss.STREAMED)).then(passOn(() -> real.writeAndFlushWith(body)));
    }

    @Override
    protected void applyStatusCode() {}

    @Override
    protected void applyHeaders() {}

    @Override
    protected void applyCookies() {}

    private void hold(DataBuffer buffer) {
        if (held.size() == 0) {
            // A body that comes in one piece is then held in an array of its own size, and not copied again.
            held.resize(buffer.readableByteCount());
        }
        try (InputStream released = buffer.asInputStream(true)) {
            released.transferTo(held);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Mono<Void> passOn(Supplier<Mono<Void>> write) {
        passedOn = true;
        return toReal(() -> {
            real.setStatusCode(getStatusCode());
            put(setByHandler(), real.getHeaders());
            return write.get();
        });
    }

    private Mono<Void> toReal(Supplier<Mono<Void>> write) {
        return Mono.defer(() -> {
            if (gone) {
                return Mono.empty();
            }
            getCookies().values().forEach(cookies -> cookies.forEach(real::addCookie));
            if (recording.rendersStoredValue()) {
                real.getHeaders().set(Response.REPLAYED, "true");
                exposeOurs(real.getHeaders());
            }
            return write.get();
        });
    }

    private Map<String, List<String>> setByHandler() {
        Map<String, List<String>> changed = new LinkedHashMap<>();
        getHeaders().forEach((name, values) -> {
            if (!values.equals(setByFilters.get(name))) {
                changed.put(name, values);
            }
        });
        return changed;
    }

    /** The lines that are there may be a list that cannot be changed. */
    private static void exposeOurs(HttpHeaders headers) {
        Response.exposeOurs(headers::getValuesAsList, (name, value) -> {
            List<String> lines = new ArrayList<>(headers.getValuesAsList(name));
            lines.add(value);
            headers.put(name, lines);
        });
    }

    private static void put(Map<String, List<String>> headers, HttpHeaders target) {
        headers.forEach((name, values) -> target.put(name, new ArrayList<>(values)));
    }

    /** Ends when the key is settled. That is heard on the store's I/O thread, where no rendering may run. */
    private static Mono<Void> after(CompletableFuture<?> settled) {
        return settled.isDone()
                ? Mono.empty()
                : Mono.fromFuture(
                        settled.thenRunAsync(
                                () -> {}, EventLoops.likeThisThread(Schedulers.boundedElastic()::schedule)),
                        true);
    }
}
