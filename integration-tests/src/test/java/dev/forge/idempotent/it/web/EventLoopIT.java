package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.it.support.Http;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import reactor.blockhound.BlockHound;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.NonBlocking;
import reactor.core.scheduler.Schedulers;

class EventLoopIT extends WebTest {

    private static final String LIBRARY = "dev.forge.idempotent.";

    private final Queue<Throwable> blocked = new ConcurrentLinkedQueue<>();
    private volatile boolean watching;

    /** BlockHound cannot be taken out of a JVM again, so it only takes notes, and only during this test. */
    @Test
    void webFluxBlocksNoEventLoop() {
        Http http = Stack.NETTY.http();
        BlockHound.builder()
                .nonBlockingThreadPredicate(others -> thread -> thread instanceof NonBlocking
                        || thread.getName().startsWith("lettuce-nio")
                        || thread.getName().startsWith("lettuce-epoll"))
                .blockingMethodCallback(method -> {
                    if (watching) {
                        blocked.add(new Error(method.toString()));
                    }
                })
                .install();
        String upload = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\n"
                + "x".repeat(400_000) + "\r\n--b--\r\n";
        watching = true;
        try {
            for (String path :
                    List.of("/entity", "/mono", "/future", "/suspend", "/csv", "/unguarded/charge", "/calls/charge")) {
                for (int i = 0; i < 2; i++) {
                    assertThat(asUser(http, path).header(KEY, key).send().status())
                            .isLessThan(300);
                    assertThat(asUser(http, path).send().status()).isIn(200, 201, 409);
                }
            }
            assertRan(keyed(http, "/upload")
                    .body("multipart/form-data; boundary=b", BodyPublishers.ofString(upload))
                    .send());
            String token = (String) asUser(http, "/idempotent/token").send().json("$.token");
            assertRan(asUser(http, "/checkout")
                    .header(IdempotentTokenService.HEADER, token)
                    .send());
            assertThat(blocked).filteredOn(EventLoopIT::isInLibrary).isEmpty();

            blocked.clear();
            Mono.fromRunnable(() -> LockSupport.parkNanos(1))
                    .subscribeOn(Schedulers.parallel())
                    .block();
            assertThat(blocked).as("BlockHound is at work").isNotEmpty();
        } finally {
            watching = false;
        }
    }

    /** Other libraries read files once, when their classes are first used. */
    private static boolean isInLibrary(Throwable blocking) {
        return Arrays.stream(blocking.getStackTrace())
                .takeWhile(frame -> !frame.getMethodName().equals("<clinit>"))
                .map(StackTraceElement::getClassName)
                .anyMatch(name -> name.startsWith(LIBRARY) && !name.startsWith(LIBRARY + "it."));
    }
}
