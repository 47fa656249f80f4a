package dev.forge.idempotent.codec.value;

import dev.forge.idempotent.codec.value.LibraryType.Call;
import java.math.MathContext;
import java.util.Map;
import java.util.TimeZone;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A type whose fields hold machinery, and the plain value that says all that it means. Hashes take that value, and
 * results are stored as it and rebuilt from it.
 *
 * @param family the public type, whichever class implements it
 */
public record Conversion(Class<?> family, UnaryOperator<Object> toPlain, UnaryOperator<Object> fromPlain) {

    private static final String JODA_ZONE = "org.joda.time.DateTimeZone";

    private static final Map<String, Function<LibraryType, Conversion>> BY_FAMILY = Map.ofEntries(
            Map.entry(JODA_ZONE, zone -> text(zone, zone.call("forID", String.class)::onClass)),
            Map.entry("org.joda.time.Chronology", Conversion::chronology),
            Map.entry(MathContext.class.getName(), type -> text(type, text -> new MathContext((String) text))),
            Map.entry(TimeZone.class.getName(), Conversion::timeZone),
            Map.entry("javax.xml.datatype.XMLGregorianCalendar", type -> xml(type, "newXMLGregorianCalendar")),
            Map.entry("javax.xml.datatype.Duration", type -> xml(type, "newDuration")),
            Map.entry("javax.xml.namespace.QName", name -> text(name, name.call("valueOf", String.class)::onClass)));

    public static @Nullable Conversion of(Class<?> type) {
        LibraryType family = LibraryType.find(type, BY_FAMILY.keySet().toArray(String[]::new));
        Function<LibraryType, Conversion> factory =
                family == null ? null : BY_FAMILY.get(family.type().getName());
        return factory == null || family == null ? null : factory.apply(family);
    }

    /** Refuses a value that the plain one does not bring back, such as a time zone with rules of its own. */
    public Object toPlainIfFaithful(Object value) {
        Object plain = toPlain.apply(value);
        if (!value.equals(fromPlain.apply(plain))) {
            throw new CodecException(value.getClass().getName() + " would not come back equal");
        }
        return plain;
    }

    private static Conversion timeZone(LibraryType family) {
        return new Conversion(
                family.type(), zone -> ((TimeZone) zone).getID(), id -> TimeZone.getTimeZone((String) id));
    }

    private static Conversion text(LibraryType family, UnaryOperator<Object> parse) {
        return new Conversion(family.type(), Object::toString, parse);
    }

    private static Conversion xml(LibraryType family, String factoryMethod) {
        LibraryType factory = family.sibling("javax.xml.datatype.DatatypeFactory");
        Call parse = factory.call(factoryMethod, String.class);
        Object instance = factory.call("newDefaultInstance").onClass();
        return text(family, text -> parse.on(instance, text));
    }

    /** Its text is like {@code ISOChronology[Europe/Paris]}. Other calendars are hashed, but not rebuilt. */
    private static Conversion chronology(LibraryType family) {
        LibraryType zone = family.sibling(JODA_ZONE);
        Call zoneOf = zone.call("forID", String.class);
        Call iso = family.sibling("org.joda.time.chrono.ISOChronology").call("getInstance", zone.type());
        return text(family, plain -> {
            String text = (String) plain;
            return iso.onClass(zoneOf.onClass(text.substring(text.indexOf('[') + 1, text.length() - 1)));
        });
    }
}
