package dev.forge.idempotent.codec;

import static dev.forge.idempotent.codec.Samples.assertAllDiffer;
import static dev.forge.idempotent.codec.Samples.assertAllSame;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.util.Utf8;
import org.junit.jupiter.api.Test;

class AvroTest {

    @Test
    void textCountsWithoutItsCachesAndSpareBytes() {
        Utf8 used = new Utf8("a longer text").set("no-1");
        var unused = used.hashCode();
        assertAllSame(new Utf8(new byte[] {'n', 'o', '-', '1'}), used, "no-1");
    }

    @Test
    void recordCountsByItsNameAndValues() {
        GenericData.Record used = payment("1", "EUR", 1);
        var unused = used.getSchema().hashCode();
        assertAllSame(payment("1", "EUR", 1), used);
        assertAllDiffer(payment("1", "EUR", 1), payment("2", "EUR", 1), payment("1", "USD", 1), payment("1", "EUR", 2));
    }

    private static GenericData.Record payment(String item, String currency, int code) {
        Schema items = SchemaBuilder.array().items().stringType();
        Schema currencies = SchemaBuilder.enumeration("Currency").symbols("EUR", "USD");
        Schema codes = SchemaBuilder.fixed("Code").size(1);
        GenericData.Record payment = new GenericData.Record(SchemaBuilder.record("Payment")
                .fields()
                .name("items")
                .type(items)
                .noDefault()
                .name("currency")
                .type(currencies)
                .noDefault()
                .name("code")
                .type(codes)
                .noDefault()
                .requiredBytes("note")
                .endRecord());
        payment.put("items", new GenericData.Array<>(items, List.of(new Utf8(item))));
        payment.put("currency", new GenericData.EnumSymbol(currencies, currency));
        payment.put("code", new GenericData.Fixed(codes, new byte[] {(byte) code}));
        payment.put("note", ByteBuffer.wrap(new byte[] {7}));
        return payment;
    }
}
