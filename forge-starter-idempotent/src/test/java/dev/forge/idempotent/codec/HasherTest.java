package dev.forge.idempotent.codec;

import static dev.forge.idempotent.codec.Samples.assertAllDiffer;
import static dev.forge.idempotent.codec.Samples.assertAllSame;
import static dev.forge.idempotent.codec.Samples.hash;
import static dev.forge.idempotent.codec.Samples.nested;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.codec.hash.Hasher.UnhashableException;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.ValueView;
import dev.forge.idempotent.spi.ValueView.Content;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collections;
import java.util.Comparator;
import java.util.GregorianCalendar;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Mono;

@SuppressWarnings("UnusedVariable") // the hasher reads the fields
class HasherTest {

    static class Payment {
        static int created;
        private String account = "a";
        transient String note;

        @IdempotentIgnore
        long sentAt;

        @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
        String pin;

        @Override
        public String toString() {
            return "****";
        }
    }

    static final class Deposit extends Payment {}

    static final class Withdrawal extends Payment {}

    @SuppressWarnings("HidingField")
    static final class Shadowing extends Payment {
        String pin;
    }

    record Traced(String no, @IdempotentIgnore Object trace) {}

    record Upload(Object file) {}

    @Test
    void everyFieldThatHoldsDataCounts() {
        Payment[] payments = Stream.generate(Shadowing::new).limit(5).toArray(Payment[]::new);
        payments[1].account = "b";
        payments[2].note = "x";
        payments[3].pin = "x";
        ((Shadowing) payments[4]).pin = "x";
        assertAllDiffer((Object[]) payments);
        assertAllDiffer(new Payment(), new Deposit(), new Withdrawal());
        assertAllDiffer(capturing(1), capturing(2));
    }

    private Object capturing(int amount) {
        return new Object() {
            @Override
            public String toString() {
                return "" + amount;
            }
        };
    }

    @Test
    void staticIgnoredAndOuterFieldsDoNotCount() {
        Digest before = hash(new Deposit());
        Deposit later = new Deposit();
        later.sentAt = ++Payment.created;
        assertThat(hash(later)).isEqualTo(before);
        assertAllSame(new Traced("a", 1), new Traced("a", InputStream.nullInputStream()));
        assertAllSame(capturing(1), new HasherTest().capturing(1));
    }

    record Invoice(String no) {
        class Line {
            String no() {
                return no;
            }
        }
    }

    @Service
    static class Billing {
        int calls;

        class Command {
            int calls() {
                return calls;
            }
        }
    }

    @Test
    void outerInstanceCountsUnlessItIsAComponent() {
        assertThat(hash(new Invoice("1").new Line()))
                .isEqualTo(hash(new Invoice("1").new Line()))
                .isNotEqualTo(hash(new Invoice("2").new Line()));
        Billing billing = new Billing();
        Digest before = hash(billing.new Command());
        billing.calls++;
        assertThat(hash(billing.new Command())).isEqualTo(before);
    }

    @Test
    void partsKeepTheirPlaces() {
        assertThat(List.of(
                        hash("a,b", "c"),
                        hash("a", "b,c"),
                        hash("a", null),
                        hash(null, "a"),
                        hash("a"),
                        hash(List.of("a")),
                        hash(hash("a")),
                        hash()))
                .doesNotHaveDuplicates();
    }

    @Test
    void leavesAndContainersAllDiffer() {
        List<Object> values = new ArrayList<>(Samples.leaves());
        Collections.addAll(
                values,
                null,
                List.of(),
                Set.of(),
                Map.of(),
                List.of(1, 2),
                List.of(2, 1),
                Set.of(1, 2),
                Map.of(1, 2),
                Map.of(2, 1),
                Map.entry(1, 2),
                Collections.singletonMap(1, null),
                List.of(List.of(1), 2),
                List.of(List.of(1, 2)),
                Optional.empty(),
                Optional.of(1),
                new int[] {1},
                new int[] {2},
                new long[] {1},
                new Integer[] {1},
                new byte[] {1},
                new int[][] {{1}},
                new AtomicInteger(1),
                new AtomicLong(1),
                new AtomicBoolean(true),
                new AtomicReference<>(1),
                CharBuffer.wrap("1"),
                Samples.State.NEW,
                Samples.State.PAID,
                "NEW",
                DayOfWeek.MONDAY,
                new Locale("a_b"),
                new Locale("a_c"),
                Path.of("a"),
                new File("a"),
                Pattern.compile("a"),
                String.class,
                TimeZone.getTimeZone("UTC"),
                new Object(),
                InetAddress.getLoopbackAddress(),
                new GregorianCalendar(2026, Calendar.MAY, 1),
                Samples.Page.of(1, "a"),
                Samples.Page.of(2, "a"),
                Samples.Page.of(1, "b"),
                List.of("a"));
        assertAllDiffer(values.toArray());
    }

    @Test
    void implementationOrderAndScaleDoNotCount() {
        Set<String> backwards = new TreeSet<>(Comparator.reverseOrder());
        backwards.addAll(List.of("a", "b", "c"));
        assertAllSame(backwards, Set.of("a", "b", "c"), new TreeSet<>(List.of("a", "b", "c")));
        assertAllSame(List.of(1, 2), Arrays.asList(1, 2), new ArrayDeque<>(List.of(1, 2)));
        assertAllSame(new BigDecimal("100"), new BigDecimal("1E+2"), new BigDecimal("100").setScale(40));
        assertAllSame(BigDecimal.ZERO, new BigDecimal("0.00"), new BigDecimal("0E+3"));
    }

    @Test
    void bufferCountsByWhatRemainsAndIsNotConsumed() {
        ByteBuffer direct = ByteBuffer.allocateDirect(2).put(1, (byte) 7).position(1);
        assertAllSame(direct, ByteBuffer.wrap(new byte[] {7}));
        assertThat(direct.remaining()).isOne();
    }

    @Test
    void cyclesEndAndCount() {
        assertAllSame(ring("a", "b"), ring("a", "b"));
        assertAllDiffer(ring("a", "b"), ring("a", "c"), ring("b", "a"), ring("a"));
    }

    @Test
    void orderDoesNotCountWhereLargeMembersShareACycle() {
        Samples.Node one = ring("a".repeat(600), "b".repeat(600));
        Samples.Node two = one.links.get(0);
        assertAllSame(new LinkedHashSet<>(List.of(one, two)), new LinkedHashSet<>(List.of(two, one)));
    }

    @Test
    void manyChildrenMayPointToTheirParent() {
        Samples.Node parent = new Samples.Node("parent");
        IntStream.range(0, 100_000).forEach(i -> parent.links.add(new Samples.Node("" + i, parent)));
        Digest before = hash(parent);
        parent.links.get(50_000).name = "changed";
        assertThat(hash(parent)).isNotEqualTo(before);
    }

    private static Samples.Node ring(String... names) {
        List<Samples.Node> nodes = Arrays.stream(names).map(Samples.Node::new).toList();
        for (int i = 0; i < names.length; i++) {
            nodes.get(i).links.add(nodes.get((i + 1) % names.length));
        }
        return nodes.get(0);
    }

    @Test
    void sharedObjectsHashLikeCopiesWithoutBeingWalkedAgain() {
        assertAllSame(tree(10, true, "a"), tree(10, false, "a"));
        assertAllDiffer(tree(100, true, "a"), tree(100, true, "b"));
    }

    private static Samples.Node tree(int height, boolean shared, String leaf) {
        if (height == 0) {
            return new Samples.Node(leaf);
        }
        Samples.Node left = tree(height - 1, shared, leaf);
        return new Samples.Node("", left, shared ? left : tree(height - 1, false, leaf));
    }

    @Test
    void objectsThatAllReferToEachOtherAreRefused() {
        List<Samples.Node> all =
                Stream.generate(() -> new Samples.Node("")).limit(30).toList();
        all.forEach(node -> node.links.addAll(all));
        assertThatThrownBy(() -> hash(all)).hasMessageContaining("too many cycles");
    }

    @Test
    void nestingIsLimited() {
        assertAllDiffer(nested(255), nested(256));
        for (int levels : new int[] {257, 100_000}) {
            assertThatThrownBy(() -> hash(nested(levels)))
                    .isInstanceOf(UnhashableException.class)
                    .hasMessageContaining("more than 256 levels");
        }
    }

    @Test
    void refusalNamesPathTypeAndRemedyButNoValue() {
        Supplier<String> lambda = () -> "secret";
        for (Object live : List.of(
                new ByteArrayInputStream(new byte[1]),
                new StringReader("secret"),
                Stream.of(1),
                Mono.just("secret"),
                new CompletableFuture<>(),
                lambda,
                Thread.currentThread(),
                new IllegalStateException("secret") {})) {
            assertThatThrownBy(() -> hash(new Upload(List.of(Map.of("secret", live)))))
                    .isInstanceOf(UnhashableException.class)
                    .hasMessageContainingAll(
                            "Upload.file[0][*]", live.getClass().getName(), "@IdempotentIgnore")
                    .hasMessageNotContaining("secret");
        }
    }

    @Test
    void firstViewStandsForAValueAndIsAskedOnce() {
        List<Class<?>> asked = new ArrayList<>();
        ValueView readers = type -> asked.add(type) && type == StringReader.class ? value -> null : null;
        ValueView others = type -> type == Upload.class ? value -> value : value -> "x";
        Hasher hasher = new Hasher(List.of(readers, others));
        assertThat(hasher.digest(new Upload(new StringReader("a")))).isEqualTo(hash(new Upload(null)));
        assertThat(hasher.digest(new Upload(1))).isEqualTo(hash(new Upload("x")));
        assertThat(asked).doesNotHaveDuplicates();
    }

    @Test
    void contentCountsByItsBytes() {
        byte[] bytes = new byte[100_000];
        Content content = new Content(new ByteArrayResource(bytes));
        assertAllSame(content, new Content(() -> new ByteArrayInputStream(bytes)));
        Digest before = hash(content);
        bytes[bytes.length - 1] = 1;
        assertThat(hash(content)).isNotEqualTo(before);
        Content gone = new Content(() -> {
            throw new IOException("secret");
        });
        assertThatThrownBy(() -> hash(gone))
                .isInstanceOf(UnhashableException.class)
                .hasMessageNotContaining("secret");
    }

    @Test
    void digestHasAShortTextAndABinaryForm() {
        ByteBuffer buffer = ByteBuffer.allocate(16);
        hash().writeTo(buffer);
        assertThat(Digest.readFrom(buffer.flip())).isEqualTo(hash());
        assertThat(hash()).hasToString("47DEQpj8HBSa-_TImW-5JA"); // SHA-256 of no bytes
    }
}
