package dev.forge.benchmarks;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** The usual argument: about 150 bytes as JSON. */
public record Order(String no, long customer, BigDecimal total, List<Line> lines) implements Serializable {

    private static final AtomicLong NUMBERS = new AtomicLong(1_000_000_000L);
    private static final BigDecimal TOTAL = new BigDecimal("149.90");
    private static final List<Line> LINES = List.of(new Line("SKU-100234", 2), new Line("SKU-550871", 1));

    /** One product in it. */
    public record Line(String sku, int quantity) implements Serializable {}

    static Order numbered(long number) {
        return new Order("ORD-" + number, 48_213, TOTAL, LINES);
    }

    static Order next() {
        return numbered(NUMBERS.incrementAndGet());
    }

    String form() {
        return "no=" + no + "&sku=SKU-100234&quantity=2";
    }

    String json() {
        return "{\"no\":\"" + no + "\",\"customer\":48213,\"total\":149.90,\"lines\":[{\"sku\":\"SKU-100234\","
                + "\"quantity\":2},{\"sku\":\"SKU-550871\",\"quantity\":1}]}";
    }
}
