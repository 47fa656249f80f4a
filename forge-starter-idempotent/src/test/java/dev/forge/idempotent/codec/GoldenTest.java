package dev.forge.idempotent.codec;

import static dev.forge.idempotent.codec.Samples.CODEC;
import static dev.forge.idempotent.codec.Samples.HASHER;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableListMultimap;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.spi.ValueView.Content;
import java.lang.reflect.Type;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import kotlin.Pair;
import kotlin.Unit;
import org.apache.commons.lang3.Range;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.http.ResponseEntity;
import org.springframework.messaging.MessageHeaders;

/** Pins both formats: if a sample changes, records stored before a deploy stop matching. */
class GoldenTest {

    private static final ResponseEntity<Samples.R<List<Samples.Order>>> RESPONSE =
            ResponseEntity.status(201).header("Location", "/a").body(new Samples.R<>(200, List.of(Samples.order("a"))));

    @Test
    void digestsAreTheSameInEveryJvm() {
        Samples.Node cycle = new Samples.Node("x".repeat(600));
        cycle.links.add(cycle);
        Object containers = List.of(
                Map.of("a", Set.of(1, 2), "b", Optional.of(new int[] {1})),
                Samples.Page.of(1, new Content(new ByteArrayResource(new byte[] {1}))));
        for (Hasher hasher : List.of(HASHER, Hasher.literal(List.of()))) {
            assertThat(Stream.of(Samples.leaves(), RESPONSE, containers, cycle).map(v -> hasher.digest(v) + ""))
                    .containsExactly(
                            "gybDDGRHB8E10IUFBW9pNw",
                            "nPpHmR59MI10YPIV_x0yjw",
                            "cMW8sK8iVpYwbvu16TngNA",
                            "ht56hD4KQEt6fI2fDg7kEQ");
        }
    }

    /** Each is of a kind that version 2 hashes in another way. */
    static List<Object> changedInVersion2() {
        Samples.Node unlinked = new Samples.Node("a");
        unlinked.links = null;
        Range<Integer> printed = Range.of(1, 2);
        var unused = printed.toString();
        return List.of(
                new Samples.R<>(0, "a"),
                new Samples.Node("a"),
                unlinked,
                printed,
                ImmutableListMultimap.of("a", 1),
                new MessageHeaders(Map.of("a", 1), new UUID(1, 2), 3L) {});
    }

    @Test
    void eachVersionKeepsItsOwnDigestsWhereTheyDiffer() {
        assertThat(changedInVersion2().stream()
                        .map(v -> Hasher.literal(List.of()).digest(v) + ""))
                .containsExactly(
                        "IWTm8qO1wA0Rr5MXhwwI7w",
                        "hD1hIhwlQ8FHy5_-xNLd1g",
                        "FO6Pw0TJR4hMq2aHIuxxcg",
                        "IuAn1PMT1HYGIAVWGmRN2w",
                        "nq_1o4B_IrK7sWwmFamX-Q",
                        "Gt-cAyL2KRPdgFiaDUp7yA");
        assertThat(changedInVersion2().stream().map(v -> HASHER.digest(v) + ""))
                .containsExactly(
                        "gPVhA0K09FwCOOEwi2r9Sw",
                        "FO6Pw0TJR4hMq2aHIuxxcg",
                        "TyShmCszuk5wlZU69ALNfA",
                        "0eEsizjWbyUAAgjMIVDZpA",
                        "jpRHo1-iJFZnNHimQqGcmQ",
                        "irZN4Zbb7jGySuSjbFTaRQ");
    }

    @Test
    void storedResponseIsStillWrittenAndRead() {
        Type type = new ParameterizedTypeReference<ResponseEntity<Samples.R<List<Samples.Order>>>>() {}.getType();
        assertGolden(RESPONSE, type, """
                0102b79817c403230d83580235052b0c025694d08a1690033a6eb079030000029e28db85059390298f100161cf38d95c
                1b0207c6044ba6973502bf4be2e7100450414944b1d6b91b3084c7a09a0daab4de75978c2f8903000010046769667410
                02ebbf0192a0020101378f37b1020a026b2703020010084c6f636174696f6e03000010022f610101073c163402840e5b
                511007435245415445449d618b59
                """);
    }

    @Test
    void storedLeavesAreStillWrittenAndRead() {
        assertGolden(Samples.leaves(), Object.class, """
                01030000100010013110013f100180b003100181b0031002bdb00380bc031002e9010012021200130214021562160217
                0217ffffffffffffffffff0118808080f807193ff0000000000000190000000000000000198000000000000000197ff8
                0000000000001a01011b0101001b010a001b01f6041b0101fda7d6b9071c0000000000000001fffffffffffffffe1d00
                00000000000001fffffffffffffffe1e0101001f01012301022300240102240025013ff0000000000000250030ffafdf
                b9fdbb8e7000300080897a3101fea7d6b907349ec40282c0ec9cef8b04329ec4023382c0ec9cef8b04369ec40282c0ec
                9cef8b04c0700c4575726f70652f5061726973369ec40282c0ec9cef8b04a0380c4575726f70652f5061726973359ec4
                0282c0ec9cef8b04c0703a1830323a33303a30302e3030303030303030312b30323a303037023807323032362d303139
                072d2d30322d32393b085031592d324d33443c0c4575726f70652f50617269733c015a3d023e023f02400080897a4000
                82897a5003613a62510345555252055554462d38530b7a682d434e207a685f434e5304756e64200183ffc2c2
                """);
    }

    /** Release 0.1 wrote a shared object twice, and a Kotlin object by its fields. */
    @Test
    void resultThatIsNowWrittenInAnotherWayIsStillRead() {
        String hex = """
                0102989da04b02a7937b6402d6fe584a0111239872170e000205ab409e02eef8b9fd0300000205ab409e02eef8b9fd03
                00000182a3537f1001620205ab409e02eef8b9fd0300000182a3537f1001620182a3537f1001610116367aac024e5459
                600054ff3f13
                """;
        Samples.Node shared = new Samples.Node("b");
        Type type = new ParameterizedTypeReference<Pair<Samples.Page<Samples.Node>, Unit>>() {}.getType();
        Pair<?, ?> copy = (Pair<?, ?>) CODEC.decode(HexFormat.of().parseHex(hex.replace("\n", "")), type);
        assertThat(copy.getFirst())
                .usingRecursiveComparison()
                .isEqualTo(Samples.Page.of(7, new Samples.Node("a", shared, shared)));
        assertThat(((Samples.Page<?>) copy.getFirst()).total).isEqualTo(7);
        assertThat(copy.getSecond()).isSameAs(Unit.INSTANCE);
    }

    private static void assertGolden(Object value, Type type, String hex) {
        byte[] stored = HexFormat.of().parseHex(hex.replace("\n", ""));
        assertThat(CODEC.encode(value, type)).isEqualTo(stored);
        assertThat(CODEC.decode(stored, type)).isEqualTo(value);
    }
}
