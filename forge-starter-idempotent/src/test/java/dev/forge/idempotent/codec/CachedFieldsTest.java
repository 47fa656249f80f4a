package dev.forge.idempotent.codec;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.forge.idempotent.codec.hash.Hasher;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.BeanUtils;
import org.springframework.test.util.ReflectionTestUtils;

/** A field that only {@code toString} or {@code hashCode} computes may be a cache, or data with a default. */
class CachedFieldsTest {

    private final Hasher hasher = new Hasher(List.of());

    static class Open {
        String owner = "ann";
        public String payee;

        @Override
        public String toString() {
            if (payee == null) {
                payee = owner;
            }
            return payee;
        }
    }

    /** Jackson sets a private field that has a getter. */
    static class WithGetter {
        String owner = "ann";
        private String payee;

        public String getPayee() {
            return payee;
        }

        @Override
        public String toString() {
            if (payee == null) {
                payee = owner;
            }
            return payee;
        }
    }

    static class Annotated {
        String owner = "ann";

        @JsonProperty
        private String payee;

        @Override
        public String toString() {
            if (payee == null) {
                payee = owner;
            }
            return payee;
        }
    }

    /** Gson and Hessian set any field. */
    static class InAText {
        String owner = "ann";
        private String payee;

        @Override
        public String toString() {
            if (payee == null) {
                payee = owner;
            }
            return "pay " + payee;
        }
    }

    static class Literal {
        private String payee;

        @Override
        public String toString() {
            if (payee == null) {
                payee = "nobody";
            }
            return payee;
        }
    }

    @SuppressWarnings("EqualsHashCode")
    static class InAHashCode {
        String owner = "ann";
        private String payee;

        @Override
        public int hashCode() {
            if (payee == null) {
                payee = owner;
            }
            int hash = payee.hashCode();
            return hash;
        }
    }

    static class Memos {
        String owner = "ann";
        private int hash;

        @JsonIgnore
        private String text;

        @Override
        public boolean equals(Object other) {
            return other instanceof Memos memos && hash == memos.hash && owner.equals(memos.owner);
        }

        @Override
        public int hashCode() {
            int known = hash;
            if (known == 0) {
                hash = known = 31 * Objects.hash(owner, 1);
            }
            return known;
        }

        @Override
        public String toString() {
            if (text == null) {
                text = "of " + owner;
            }
            return text;
        }
    }

    @SuppressWarnings("EqualsHashCode")
    static class BoxedMemo {
        String owner = "ann";
        transient Integer hash;

        @Override
        public int hashCode() {
            if (hash == null) {
                hash = owner.hashCode();
            }
            return hash;
        }
    }

    @ParameterizedTest
    @ValueSource(
            classes = {Open.class, WithGetter.class, Annotated.class, InAText.class, Literal.class, InAHashCode.class})
    void fieldThatARequestCanSetCounts(Class<?> type) {
        assertThat(hasher.digest(paying(type, "ann"))).isNotEqualTo(hasher.digest(paying(type, "bob")));

        Hasher loose = Hasher.withoutDescribedFields(List.of());
        assertThat(loose.digest(paying(type, "ann"))).isEqualTo(loose.digest(paying(type, "bob")));
    }

    @ParameterizedTest
    @ValueSource(classes = {Memos.class, BoxedMemo.class})
    void memoDoesNot(Class<?> type) {
        Object read = BeanUtils.instantiateClass(type);
        var unused = read.toString() + read.hashCode();

        assertThat(hasher.digest(read)).isEqualTo(hasher.digest(BeanUtils.instantiateClass(type)));
    }

    private static Object paying(Class<?> type, String payee) {
        Object value = BeanUtils.instantiateClass(type);
        ReflectionTestUtils.setField(value, "payee", payee);
        return value;
    }
}
