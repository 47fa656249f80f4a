package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.web.Handler;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A handler's arguments, once those that are only the promise of a body have arrived.
 *
 * @param given for the method, with publishers that give their values again
 * @param counted for the hash, with the values themselves
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record LateArguments(@Nullable Object[] given, @Nullable Object[] counted) {

    static Mono<LateArguments> of(@Nullable Object[] arguments, @Nullable Handler handler) {
        LateArguments late = new LateArguments(arguments.clone(), arguments.clone());
        Mono<LateArguments> all = Mono.just(late);
        for (int i = 0; handler != null && i < arguments.length; i++) {
            int index = i;
            MethodParameter parameter = handler.parameter(index);
            if (arguments[index] instanceof Mono<?> mono) {
                all = late.await(index, mono.cache(), counts(parameter)).then(all);
            } else if (arguments[index] instanceof Flux<?> flux
                    && parameter.hasParameterAnnotation(RequestPart.class)) {
                Flux<?> parts = flux.cache();
                late.given[index] = parts;
                all = parts.collectList()
                        .doOnNext(list -> late.counted[index] = list)
                        .then(all);
            }
        }
        return all;
    }

    private static boolean counts(MethodParameter parameter) {
        Class<?> element =
                ResolvableType.forMethodParameter(parameter).getGeneric().toClass();
        return !Principal.class.isAssignableFrom(element) && element != WebSession.class;
    }

    /** A body that cannot be read or is not valid fails again inside the method, which may answer that itself. */
    private Mono<?> await(int index, Mono<?> argument, boolean counts) {
        given[index] = argument;
        counted[index] = null;
        return counts
                ? argument.cast(Object.class)
                        .onErrorResume(failure -> Mono.just(failure.getClass()))
                        .doOnNext(value -> counted[index] = value)
                : Mono.empty();
    }
}
