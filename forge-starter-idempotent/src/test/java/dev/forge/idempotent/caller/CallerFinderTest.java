package dev.forge.idempotent.caller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.spi.Request;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.CompletableFuture;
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
        @Scheduled(fixedDelay = 1)
        public void run() {}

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
    void jobIsRecognisedOnAnotherThreadOnlyIfItsStackWasKept() {
        Supplier<Caller> leaving = () -> {
            Caller caller = web.of(null);
            caller.unknown().keep();
            return caller;
        };
        Caller notKept = alone(() -> new Marked().job(() -> web.of(null)));

        assertThat(alone(() -> new Marked().job(leaving)).isLost()).isFalse();
        assertThat(alone(() -> new Marked().other(leaving)).isLost()).isTrue();
        assertThat(new Marked().job(notKept::isLost)).isTrue();
    }

    @Test
    void classThatLacksADependencyIsNoJob() throws Exception {
        String name = Incomplete.class.getName();
        URL tests = Incomplete.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader bare = new URLClassLoader(new URL[] {tests}, null)) {
            assertThat(JobDetector.entryPointsOf(name, bare)).rejects("run");
            assertThat(JobDetector.entryPointsOf(name, getClass().getClassLoader()))
                    .accepts("run");
        }
    }

    @Test
    void jobIsCarriedOnlyWhereItIsAskedFor() {
        assertThat(new Marked().job(() -> ThreadContext.callerOf(null, null, false)))
                .isNull();
        CarriedCaller job = alone(() -> new Marked().job(() -> ThreadContext.callerOf(null, null, true)));
        assertThat(alone(() -> CarriedCaller.swap(job) == null && !isLost())).isTrue();
        assertThat(job.needsNoRequest()).isTrue();
        CarriedCaller.swap(job);
        assertThat(CarriedCaller.currentRequest()).isNull();
    }

    @Test
    void listenerOnALostCallersThreadHandsOnAJob() {
        CarriedCaller lost = alone(() -> ThreadContext.callerOf(null, null, true));
        CarriedCaller next = alone(() -> {
            CarriedCaller.swap(lost);
            return new Marked().listener(() -> ThreadContext.callerOf(null, null, true));
        });

        assertThat(next.needsNoRequest()).isTrue();
    }

    @Test
    void taskThatHandsItselfOnKeepsFewStacks() {
        CarriedCaller last = alone(() -> {
            for (int i = 0; i < 50_000; i++) {
                CarriedCaller.swap(ThreadContext.callerOf(null, null, true));
            }
            return CarriedCaller.current();
        });

        assertThat(last.needsNoRequest()).isFalse();
    }

    @Test
    void callerThatIsLostStaysLostOnTheNextThread() {
        CarriedCaller lost = alone(() -> ThreadContext.callerOf(null, null, true));

        assertThat(lost.needsNoRequest()).isFalse();
        assertThat(alone(() -> CarriedCaller.swap(lost) == null && isLost())).isTrue();
        CarriedCaller.swap(lost);
        assertThat(CarriedCaller.currentOrJob()).isSameAs(CarriedCaller.JOB);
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
        return web.of(null).isLost();
    }

    private static <T> T alone(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start())
                .join();
    }
}
