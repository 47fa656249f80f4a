package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.ResultCodec;
import dev.forge.idempotent.codec.BinaryResultCodec;
import dev.forge.idempotent.it.support.App;
import java.lang.reflect.Type;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;

/** Guarded calls inside other guarded calls. */
class ParentsIT extends TwoInstances {

    private static final String HUGE = "huge";

    @Override
    App.Builder application() {
        return App.of(Points.class, Exhausted.class);
    }

    private Points points() {
        return one.bean(Points.class);
    }

    @Test
    void derivedKeyBelongsToTheOperationAroundIt() {
        assertThat(points().named(key + 1, () -> points().add(key))).isEqualTo(1);
        assertThat(points().named(key + 2, () -> points().add(key))).isEqualTo(2);
        assertThat(points().add(key)).isEqualTo(3);
    }

    @Test
    void soDoesOneThatIsFurtherInside() {
        Supplier<Integer> deep = () -> points().locked(key, () -> points().bare(key, () -> points().add(key)));
        assertThat(points().named(key + 1, deep)).isEqualTo(1);
        assertThat(points().named(key + 2, deep)).isEqualTo(2);
    }

    @Test
    void retriedOperationGetsWhatItsDerivedCallHadDone() {
        assertThatThrownBy(() -> points().named(key, () -> points().add(key) / Integer.parseInt("0")))
                .isInstanceOf(ArithmeticException.class);
        Points other = two.bean(Points.class);
        assertThat(other.named(key, () -> other.add(key))).isEqualTo(1);
    }

    @Test
    void soDoesOneInsideACallWithADerivedKey() {
        assertThat(points().bare(key + 1, () -> points().add(key))).isEqualTo(1);
        assertThat(points().bare(key + 2, () -> points().add(key))).isEqualTo(2);
    }

    @Test
    void lockIsSharedBetweenOperations() {
        var first = held(() -> points().named(key + 1, () -> points().locked(key, runs::run)));
        assertRefused("in_progress", () -> points().named(key + 2, () -> points().locked(key, runs::run)));
        assertThat(first).isNotDone();
    }

    @Test
    void lackOfHeapForTheResultFailsNobodyAndKeepsTheKey() {
        assertThat(points().large(key)).isEqualTo(HUGE);
        assertRefused("result_unavailable", () -> two.bean(Points.class).large(key));
        assertThat(runs.count()).isOne();
    }

    static class Points {

        @Autowired
        Runs runs;

        @Idempotent
        int add(String user) {
            return runs.run();
        }

        @Idempotent(key = "#id")
        int named(String id, @IdempotentIgnore Supplier<Integer> work) {
            return work.get();
        }

        @Idempotent
        int bare(String id, @IdempotentIgnore Supplier<Integer> work) {
            return work.get();
        }

        @Idempotent(mode = Mode.EXCLUSIVE)
        int locked(String id, @IdempotentIgnore Supplier<Integer> work) {
            return work.get();
        }

        @Idempotent(mode = Mode.REPLAY)
        String large(String id) {
            runs.run();
            return HUGE;
        }
    }

    static class Exhausted {

        @Bean
        static ResultCodec codec() {
            ResultCodec real = new BinaryResultCodec(1000);
            return new ResultCodec() {
                @Override
                public byte[] encode(Object value, Type type) {
                    return value.equals(HUGE) ? new byte[Integer.MAX_VALUE] : real.encode(value, type);
                }

                @Override
                public Object decode(byte[] bytes, Type type) {
                    return real.decode(bytes, type);
                }
            };
        }
    }
}
