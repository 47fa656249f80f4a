package dev.forge.idempotent.it.twin;

import static reactor.util.retry.Retry.max;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.twin.Program.KeyKind;
import dev.forge.idempotent.it.twin.Program.Retry;
import dev.forge.idempotent.it.twin.Trial.Tripped;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** A method for each style and kind of key. It is a handler when a request reaches it, and otherwise a service. */
@RestController
class Entries {

    private final BlockingWork blocking;
    private final ReactiveWork reactive;

    Entries(BlockingWork blocking, ReactiveWork reactive) {
        this.blocking = blocking;
        this.reactive = reactive;
    }

    /** The name of a program's method, which is also its path. */
    static String methodOf(Program program) {
        KeyKind key = program.key() == KeyKind.CLIENT ? KeyKind.DEFAULT : program.key();
        return program.style().name().toLowerCase(Locale.ROOT)
                + StringUtils.capitalize(key.name().toLowerCase(Locale.ROOT));
    }

    @Idempotent(expire = Twin.EXPIRE)
    @PostMapping("/valueDefault")
    public String valueDefault(@RequestBody String order) {
        return blocking.run(order, 0);
    }

    @Idempotent(mode = Mode.REPLAY, expire = Twin.EXPIRE)
    @PostMapping("/valueReplaying")
    public String valueReplaying(@RequestBody String order) {
        return blocking.run(order, 0);
    }

    @Idempotent(key = "#order", mode = Mode.REPLAY, expire = Twin.EXPIRE)
    @PostMapping("/valueBusiness")
    public String valueBusiness(@RequestBody String order) {
        return blocking.run(order, 0);
    }

    @Idempotent(key = "#order", mode = Mode.EXCLUSIVE)
    @PostMapping("/valueExclusive")
    public String valueExclusive(@RequestBody String order) {
        return blocking.run(order, 0);
    }

    @Idempotent(expire = Twin.EXPIRE)
    @PostMapping("/futureDefault")
    public CompletableFuture<String> futureDefault(@RequestBody String order) {
        return blocking.start(order);
    }

    @Idempotent(mode = Mode.REPLAY, expire = Twin.EXPIRE)
    @PostMapping("/futureReplaying")
    public CompletableFuture<String> futureReplaying(@RequestBody String order) {
        return blocking.start(order);
    }

    @Idempotent(key = "#order", mode = Mode.REPLAY, expire = Twin.EXPIRE)
    @PostMapping("/futureBusiness")
    public CompletableFuture<String> futureBusiness(@RequestBody String order) {
        return blocking.start(order);
    }

    @Idempotent(key = "#order", mode = Mode.EXCLUSIVE)
    @PostMapping("/futureExclusive")
    public CompletableFuture<String> futureExclusive(@RequestBody String order) {
        return blocking.start(order);
    }

    @Idempotent(expire = Twin.EXPIRE)
    @PostMapping("/monoDefault")
    public Mono<String> monoDefault(@RequestBody String order) {
        return reactive.run(order);
    }

    @Idempotent(mode = Mode.REPLAY, expire = Twin.EXPIRE)
    @PostMapping("/monoReplaying")
    public Mono<String> monoReplaying(@RequestBody String order) {
        return reactive.run(order);
    }

    @Idempotent(key = "#order", mode = Mode.REPLAY, expire = Twin.EXPIRE)
    @PostMapping("/monoBusiness")
    public Mono<String> monoBusiness(@RequestBody String order) {
        return reactive.run(order);
    }

    @Idempotent(key = "#order", mode = Mode.EXCLUSIVE)
    @PostMapping("/monoExclusive")
    public Mono<String> monoExclusive(@RequestBody String order) {
        return reactive.run(order);
    }

    @ExceptionHandler
    @ResponseStatus(HttpStatus.INTERNAL_SERVER_ERROR)
    String failed(Tripped failure) {
        return failure.getMessage();
    }

    /** Stands inside the guard, as spring-retry and Resilience4j do. */
    @Aspect
    static class Retrying {

        @Around("within(dev.forge.idempotent.it.twin.Entries) && args(order)")
        Object once(ProceedingJoinPoint call, String order) throws Throwable {
            if (Trial.of(order).program.retry() != Retry.ADVICE) {
                return call.proceed();
            }
            try {
                Object result = call.proceed();
                return result instanceof Mono<?> mono ? mono.retryWhen(max(1).filter(Trial::isFault)) : result;
            } catch (CompletionException failure) {
                if (!Trial.isFault(failure)) {
                    throw failure;
                }
                return call.proceed();
            }
        }
    }
}
