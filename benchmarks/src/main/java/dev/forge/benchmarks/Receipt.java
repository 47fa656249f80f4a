package dev.forge.benchmarks;

import java.io.Serializable;
import java.math.BigDecimal;

/** The usual result: 200 bytes as JSON. */
public record Receipt(String no, String status, BigDecimal charged, String currency, long paidAt, String note)
        implements Serializable {

    static Receipt of(Order order) {
        return new Receipt(
                order.no(),
                "PAID",
                order.total(),
                "EUR",
                1_800_000_000_000L,
                "Thank you for your order. It leaves our warehouse within two working days of the payment date.");
    }
}
