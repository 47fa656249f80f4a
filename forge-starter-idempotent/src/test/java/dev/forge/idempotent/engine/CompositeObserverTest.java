package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.spi.Digest;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompositeObserverTest {

    private static Observer observer(InvocationHandler handler) {
        return (Observer)
                Proxy.newProxyInstance(Observer.class.getClassLoader(), new Class<?>[] {Observer.class}, handler);
    }

    @Test
    void allNewsReachesTheObserverOfTheCallPastOneThatThrows() {
        List<String> heard = new ArrayList<>();
        Observer ofCall = observer((self, method, arguments) -> heard.add(method.getName()));
        Observer broken = observer((self, method, arguments) -> {
            throw new IllegalStateException();
        });
        Observer all = Observer.of(List.of(broken, new Observer() {}, observer((self, method, arguments) -> ofCall)))
                .forCall();

        all.timed("pay", 1);
        Observer.Stop stop = new Observer.Stop("pay", null, "key_missing", "reference", null, null);
        all.stopped(stop);
        all.wouldStop(stop, null);
        all.leaseLost("pay", new Digest(0, 1));
        all.recoveryStarted(Duration.ZERO);
        all.recordLost(new Digest(0, 1));
        all.handOverDelayed(1, Duration.ZERO);
        all.outageStarted("refused");
        all.outageContinues(Duration.ZERO, 1, 0);
        all.outageEnded(Duration.ZERO, 1, 0);

        assertThat(heard)
                .containsExactly(
                        "timed",
                        "stopped",
                        "wouldStop",
                        "leaseLost",
                        "recoveryStarted",
                        "recordLost",
                        "handOverDelayed",
                        "outageStarted",
                        "outageContinues",
                        "outageEnded");
    }
}
