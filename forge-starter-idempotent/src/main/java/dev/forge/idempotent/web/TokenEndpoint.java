package dev.forge.idempotent.web;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.aop.KeyLookup;
import dev.forge.idempotent.spi.Digest;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.util.Assert;

/** Hands out tokens, to each caller at a limited rate. */
public final class TokenEndpoint {

    public static final String ENABLED = "idempotent.token.endpoint.enabled";
    public static final String PATH = "/idempotent/token";

    private static final long WINDOW_SECONDS = 60;
    private static final int MAX_CALLERS = 100_000;

    private final IdempotentTokenService tokens;
    private final KeyLookup keys;
    private final Clock clock;
    private final int perMinute;
    private final Map<Digest, Integer> issued = new HashMap<>();
    private long windowEnd;

    public TokenEndpoint(IdempotentTokenService tokens, KeyLookup keys, Clock clock, int perMinute) {
        Assert.isTrue(perMinute > 0, "idempotent.token.endpoint.per-minute must be at least 1");
        this.tokens = tokens;
        this.keys = keys;
        this.clock = clock;
        this.perMinute = perMinute;
    }

    public CompletableFuture<Response> answer(RequestView request) {
        long wait = secondsToWait(keys.ofCaller(request));
        if (wait > 0) {
            return CompletableFuture.completedFuture(ProblemResponses.of(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "rate_limited",
                    "Too many tokens were asked for. Try again later.",
                    wait,
                    null));
        }
        return tokens.issue(request).thenApply(this::responseWith).exceptionallyCompose(failure -> {
            IdempotentException refusal = ProblemResponses.refusalIn(failure);
            return refusal == null
                    ? CompletableFuture.failedFuture(failure)
                    : CompletableFuture.completedFuture(ProblemResponses.of(refusal));
        });
    }

    private Response responseWith(String token) {
        return new Response(
                HttpStatus.OK.value(),
                Map.of(
                        HttpHeaders.CONTENT_TYPE, List.of(MediaType.APPLICATION_JSON_VALUE),
                        HttpHeaders.CACHE_CONTROL, List.of("no-store")),
                ProblemResponses.json(
                        Map.of("token", token, "expiresIn", tokens.lifetime().toSeconds())),
                false);
    }

    private synchronized long secondsToWait(Digest caller) {
        long now = clock.instant().getEpochSecond();
        if (now >= windowEnd || now < windowEnd - WINDOW_SECONDS) {
            windowEnd = now + WINDOW_SECONDS;
            issued.clear();
        }
        int count = issued.getOrDefault(caller, 0);
        if (count >= perMinute || (count == 0 && issued.size() >= MAX_CALLERS)) {
            return windowEnd - now;
        }
        issued.put(caller, count + 1);
        return 0;
    }
}
