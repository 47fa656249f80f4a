package dev.forge.idempotent.codec;

import static dev.forge.idempotent.codec.Samples.CODEC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.codec.value.Output;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Service;

class AllowedClassesTest {

    private static final List<String> INITIALIZED = new ArrayList<>();

    static final class Outsider {
        static {
            INITIALIZED.add("class");
        }
    }

    enum Outside {
        A;

        static {
            INITIALIZED.add("enum");
        }
    }

    record Holder(Outsider outsider, EnumSet<Outside> set) {}

    @Service
    static final class Bean {}

    private static BinaryResultCodec allowing(String... packages) {
        return new BinaryResultCodec(1000, List.of(packages), Holder.class.getClassLoader());
    }

    /** A record, with a valid checksum, that holds one object of this class. */
    private static byte[] naming(Class<?> type, Consumer<Output> fields) {
        Output out = new Output(1000).tag(1).tag(ResultTag.NAMED).unsigned(0).text(type.getName());
        fields.accept(out.tag(ResultTag.OBJECT).fixed(DeclaredType.classId(type), 4));
        return out.fixed(BinaryResultCodec.checksum(out.from(0)), 4).toArray();
    }

    @Test
    void recordCannotRunCodeOfAClassThatIsNotAllowed() {
        BinaryResultCodec codec = allowing(Holder.class.getName());
        byte[] direct = naming(Outsider.class, out -> out.unsigned(0));
        byte[] asField = naming(
                Holder.class,
                out -> out.unsigned(1)
                        .fixed(DeclaredType.id("outsider"), 4)
                        .tag(ResultTag.OBJECT)
                        .fixed(DeclaredType.classId(Outsider.class), 4)
                        .unsigned(0));
        byte[] asEnumSet = naming(
                Holder.class,
                out -> out.unsigned(1)
                        .fixed(DeclaredType.id("set"), 4)
                        .tag(ResultTag.CONTAINER)
                        .tag(CollectionKind.CLASSES.indexOf(EnumSet.class))
                        .tag(0)
                        .tag(ResultTag.END));
        for (byte[] stored : List.of(direct, asField, asEnumSet)) {
            assertThatThrownBy(() -> codec.decode(stored, Object.class)).hasMessageContaining("application's");
        }
        assertThatThrownBy(() -> CODEC.decode(direct, Number.class)).hasMessageContaining("is no value of");
        assertThatThrownBy(() -> allowing("").decode(direct, Object.class)).hasMessageContaining("application's");
        assertThat(INITIALIZED).isEmpty();

        List.of(direct, asField, asEnumSet).forEach(stored -> CODEC.decode(stored, Object.class));
        assertThat(INITIALIZED).containsExactly("class", "enum");
    }

    @Test
    void beanIsNeverMadeFromARecord() {
        assertThatThrownBy(() -> CODEC.decode(naming(Bean.class, out -> out.unsigned(0)), Object.class))
                .hasMessageContaining("is no value of");
    }

    @Test
    void remedyForAnUnknownClassWorks() {
        Object order = Samples.order("a");
        assertThatThrownBy(() -> allowing("dev.forge.idempotent.code").encode(order, Object.class))
                .hasMessageContaining("Add dev.forge.idempotent.codec to idempotent.results.packages");
        BinaryResultCodec codec = allowing("dev.forge.idempotent.codec");
        assertThat(codec.decode(codec.encode(order, Object.class), Object.class))
                .isEqualTo(order);
        assertThatThrownBy(() -> codec.encode(new IOException(), Object.class)).hasMessageNotContaining("packages");
    }

    @Test
    void declaredClassesNeedNoPackageInsideALibrarysPage() {
        BinaryResultCodec codec = new BinaryResultCodec(1000);
        Type type = new ParameterizedTypeReference<Page<Samples.Order>>() {}.getType();
        Object page = new PageImpl<>(List.of(Samples.order("a")));
        assertThat(codec.decode(codec.encode(page, type), type)).isEqualTo(page);
    }

    @Test
    void typeThatCanNeverBeStoredIsKnownWithoutAValue() {
        Type threads = new ParameterizedTypeReference<Optional<Map<String, Thread[]>>>() {}.getType();
        for (Type never : List.of(IOException.class, Calendar.class, PriorityQueue.class, threads)) {
            assertThat(CODEC.whyNeverStored(never)).as("%s", never).isNotNull();
        }
        for (Type type : List.of(
                void.class,
                Void.class,
                int.class,
                Object.class,
                Number.class,
                List.class,
                HashMap.class,
                Page.class,
                byte[].class,
                Samples.State.class,
                ResponseEntity.class,
                Samples.Node.class)) {
            assertThat(CODEC.whyNeverStored(type)).as("%s", type).isNull();
        }
    }
}
