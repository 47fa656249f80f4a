package dev.forge.idempotent.codec.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SpansTest {

    private static final byte[] FEW_VALUES = {0, 1, 0x7F, (byte) 0x80, (byte) 0xFF};

    /** Few byte values and lengths make for items that are equal, or share a long start. */
    @Test
    void itemsEndUpInTheOrderOfTheirUnsignedBytes() {
        Random random = new Random(1);
        for (int round = 0; round < 2_000; round++) {
            int longest = 1 + random.nextInt(20);
            List<byte[]> items = Stream.generate(() -> item(random, longest))
                    .limit(random.nextInt(round % 20 == 0 ? 5_000 : 60))
                    .toList();
            Output expected = new Output(200_000).tag(9);
            items.stream().sorted(Arrays::compareUnsigned).forEach(expected::raw);

            Output written = new Output(200_000).tag(9);
            int first = written.bound();
            items.forEach(item -> written.raw(item).bound());
            written.sortFrom(first);

            assertThat(written.toArray()).isEqualTo(expected.toArray());
        }
    }

    @Test
    void innerCollectionIsSortedWithinItsItem() {
        Output out = new Output(100);
        int outer = out.bound();
        int inner = out.tag(9).bound();
        Stream.of(3, 1, 2).forEach(item -> out.tag(item).bound());
        out.sortFrom(inner).bound();
        out.tag(8).bound();

        assertThat(out.sortFrom(outer).toArray()).containsExactly(8, 9, 1, 2, 3);
    }

    private static byte[] item(Random random, int longest) {
        byte[] content = new byte[random.nextInt(longest)];
        for (int i = 0; i < content.length; i++) {
            content[i] = random.nextInt(4) > 0 ? 0 : FEW_VALUES[random.nextInt(FEW_VALUES.length)];
        }
        return new Output(100).blob(content).toArray();
    }
}
