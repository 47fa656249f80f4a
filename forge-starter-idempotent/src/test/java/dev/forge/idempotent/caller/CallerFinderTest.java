package dev.forge.idempotent.caller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.spi.Request;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;

class CallerFinderTest {

    private final CallerFinder web = new CallerFinder(null, () -> null, List.of(), List.of(), true);
    private final Principal ann = () -> "ann";
    private final Request request = () -> "target";

    static class Marked {
        @Scheduled(fixedDelay = 1)
        <T> T job(Supplier<T> work) {
            return work.get();
        }

        @EventListener
        <T> T listener(Supplier<T> work) {
            return work.get();
        }

        <T> T other(Supplier<T> work) {
            return work.get();
        }
    }

    /** Names a type that its loader will not have. */
    public static class Incomplete {
        public static Object run(Supplier<?> work) {
            return work.get();
        }

        public void optional(Message message) {}
    }

    @AfterEach
    void clear() {
        CarriedCaller.swap(null);
    }

    @Test
    void callWithNoCallerIsLostInAWebApplicationAlone() {
        assertThat(alone(this::isLost)).isTrue();
        assertThat(alone(() -> new Marked().other(this::isLost))).isTrue();
        assertThat(new CallerFinder(null, () -> null, List.of(), List.of()).of(null))
                .isEqualTo(Caller.NOBODY);
    }

    @Test
    void listenersAndJobsAreNobody() {
        CompletableFuture<Boolean> heard = new CompletableFuture<>();
        MessageListener unannotated = new MessageListener() {
            @Override
            public void onMessage(Message message) {
                heard.complete(isLost());
            }
        };
        new Thread(() -> unannotated.onMessage(new Message(new byte[0]))).start();

        assertThat(List.of(
                        heard.join(),
                        alone(() -> new Marked().job(this::isLost)),
                        alone(() -> new Marked().listener(this::isLost))))
                .containsOnly(false);
    }

    @Test
    void jobIsRecognisedOnlyWhileItsCallIsOnItsThread() {
        Caller asked = alone(() -> new Marked().job(() -> {
            Caller caller = web.of(null);
            assertThat(caller.lost().getAsBoolean()).isFalse();
            return caller;
        }));
        Caller unasked = alone(() -> new Marked().job(() -> web.of(null)));

        assertThat(asked.lost().getAsBoolean()).isFalse();
        assertThat(new Marked().job(unasked.lost()::getAsBoolean)).isTrue();
    }

    @Test
    void classThatLacksADependencyIsNoJob() throws Exception {
        URL tests = Incomplete.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader bare = new URLClassLoader(new URL[] {tests}, null)) {
            MethodHandle run = MethodHandles.publicLookup()
                    .findStatic(
                            bare.loadClass(Incomplete.class.getName()),
                            "run",
                            MethodType.methodType(Object.class, Supplier.class));
            Supplier<Boolean> call = this::isLost;
            @SuppressWarnings("unchecked")
            Function<Object, Object> through = MethodHandleProxies.asInterfaceInstance(Function.class, run);

            assertThat(alone(() -> through.apply(call))).isEqualTo(true);
        }
    }

    @Test
    void jobIsCarriedOnlyWhereItIsAskedFor() {
        assertThat(new Marked().job(() -> ThreadContext.callerOf(null, null, false)))
                .isNull();
        CarriedCaller job = alone(() -> new Marked().job(() -> ThreadContext.callerOf(null, null, true)));
        assertThat(alone(() -> CarriedCaller.swap(job) == null && !isLost())).isTrue();
        CarriedCaller.swap(job);
        assertThat(CarriedCaller.currentRequest()).isNull();
    }

    @Test
    void requestAndUserAreCarriedOnFromThreadToThread() {
        Request.Source source = () -> request;
        CarriedCaller.swap(ThreadContext.callerOf(source.lasting(), null, false));
        CarriedCaller.swap(ThreadContext.callerOf(null, ann, false));
        CarriedCaller.swap(ThreadContext.callerOf(null, null, false));

        assertThat(CarriedCaller.currentRequest()).isSameAs(request);
        assertThat(web.of(request).identity()).isEqualTo("ann");
    }

    private boolean isLost() {
        return web.of(null).lost().getAsBoolean();
    }

    private static <T> T alone(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start())
                .join();
    }
}
