package dev.forge.idempotent.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainConstructorTest {

    record Empty() {}

    record Wide(long a, String b, double c, int d, List<String> e, boolean f) {}

    record WithAnother(String a, String b) {
        WithAnother(String a) {
            this(a, a + "!");
        }
    }

    record Swaps(String a, String b) {
        Swaps(String a, String b) {
            this.a = b;
            this.b = a;
        }
    }

    record Constant(int a) {
        Constant(int a) {
            this.a = 1;
        }
    }

    record Counts(int a) {
        Counts {
            a++;
        }
    }

    record Appends(String a) {
        Appends(String a) {
            this.a = a + "!";
        }
    }

    record Negates(long a) {
        Negates(long a) {
            this.a = -a;
        }
    }

    record Mutates(List<String> a) {
        Mutates {
            a.add("again");
        }
    }

    record Checks(String a) {
        Checks {
            Objects.requireNonNull(a);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Empty.class, Wide.class, WithAnother.class})
    void compilersConstructorIsPlain(Class<?> type) {
        assertThat(isPlain(type)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                Swaps.class,
                Constant.class,
                Counts.class,
                Appends.class,
                Negates.class,
                Mutates.class,
                Checks.class
            })
    void constructorThatDoesAnythingElseIsNot(Class<?> type) {
        assertThat(isPlain(type)).isFalse();
    }

    private static boolean isPlain(Class<?> type) {
        return PlainConstructor.is(FieldSerializer.constructor(
                type,
                Arrays.stream(type.getRecordComponents())
                        .map(RecordComponent::getType)
                        .toArray(Class<?>[]::new)));
    }
}
