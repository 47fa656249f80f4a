package dev.forge.idempotent.observe;

import dev.forge.idempotent.codec.Digest;
import dev.forge.idempotent.engine.Observer;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells all observers, and keeps one that throws from failing a call. */
public final class Observers implements Observer {

    private final List<Observer> all;

    public Observers(List<Observer> all) {
        this.all = all;
    }

    @Override
    public void called(String operation, @Nullable Digest key, String outcome) {
        tell(observer -> observer.called(operation, key, outcome));
    }

    @Override
    public void timed(String operation, long overheadNanos) {
        tell(observer -> observer.timed(operation, overheadNanos));
    }

    @Override
    public void leaseLost(String operation, Digest key) {
        tell(observer -> observer.leaseLost(operation, key));
    }

    @Override
    public void outageStarted(String reason) {
        tell(observer -> observer.outageStarted(reason));
    }

    @Override
    public void outageContinues(Duration duration, long affected, long dropped) {
        tell(observer -> observer.outageContinues(duration, affected, dropped));
    }

    @Override
    public void outageEnded(Duration duration, long affected, long dropped) {
        tell(observer -> observer.outageEnded(duration, affected, dropped));
    }

    private void tell(Consumer<Observer> news) {
        for (Observer observer : all) {
            try {
                news.accept(observer);
            } catch (RuntimeException e) {
                LogFactory.getLog(Observers.class).warn("An observer failed", e);
            }
        }
    }
}
