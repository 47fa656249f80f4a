package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.Digest;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells all observers, and keeps one that throws from failing a call. */
final class CompositeObserver implements Observer {

    private final Observer[] all;

    public CompositeObserver(List<Observer> all) {
        this(all.toArray(Observer[]::new));
    }

    private CompositeObserver(Observer[] all) {
        this.all = all;
    }

    // The three methods that every call passes have loops of their own, since a lambda would be allocated.

    @Override
    @SuppressWarnings("ReferenceEquality") // The question is whether it is the same object.
    public Observer forCall() {
        Observer[] ofCall = all;
        for (int i = 0; i < all.length; i++) {
            try {
                Observer bound = all[i].forCall();
                if (bound != all[i]) {
                    ofCall = ofCall == all ? all.clone() : ofCall;
                    ofCall[i] = bound;
                }
            } catch (RuntimeException e) {
                failed(e);
            }
        }
        return ofCall == all ? this : new CompositeObserver(ofCall);
    }

    @Override
    public void called(String operation, @Nullable Digest key, String outcome) {
        for (Observer observer : all) {
            try {
                observer.called(operation, key, outcome);
            } catch (RuntimeException e) {
                failed(e);
            }
        }
    }

    @Override
    public void timed(String operation, long overheadNanos) {
        for (Observer observer : all) {
            try {
                observer.timed(operation, overheadNanos);
            } catch (RuntimeException e) {
                failed(e);
            }
        }
    }

    @Override
    public void stopped(Stop stop) {
        tell(observer -> observer.stopped(stop));
    }

    @Override
    public void wouldStop(Stop stop, @Nullable Duration after) {
        tell(observer -> observer.wouldStop(stop, after));
    }

    @Override
    public void leaseLost(String operation, Digest key) {
        tell(observer -> observer.leaseLost(operation, key));
    }

    @Override
    public void recoveryStarted(Duration window) {
        tell(observer -> observer.recoveryStarted(window));
    }

    @Override
    public void recordLost(Digest key) {
        tell(observer -> observer.recordLost(key));
    }

    @Override
    public void handOverDelayed(int records, Duration patience) {
        tell(observer -> observer.handOverDelayed(records, patience));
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
                failed(e);
            }
        }
    }

    private static void failed(RuntimeException e) {
        LogFactory.getLog(CompositeObserver.class).warn("An observer failed", e);
    }
}
