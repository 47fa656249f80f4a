package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Input;
import dev.forge.idempotent.codec.value.Scalar;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.util.ClassUtils;

/**
 * The classes that a stored result may name. Whoever can write to Redis chooses those names, so a name is judged before
 * its class is loaded.
 *
 * @param packages the application's packages, each with its subpackages, or single classes
 */
record AllowedClasses(List<String> packages, ClassLoader loader) {

    /** Libraries' values. */
    private static final Pattern SHORT_LIST = Pattern.compile(
            String.join(
                    "|",
                    "cn\\.hutool\\.core\\.date\\.(DateTime|Week)",
                    "com\\.alibaba\\.fastjson2?\\.JSON(Object|Array)",
                    "com\\.baomidou\\.mybatisplus\\.(extension\\.plugins\\.pagination\\.Page(DTO)?|core\\.metadata\\.OrderItem)",
                    "(com\\.fasterxml|tools)\\.jackson\\.databind\\.node\\.(\\w+Node|JsonNodeFactory)",
                    "com\\.github\\.pagehelper\\.Page(Info|Serializable)?",
                    "com\\.google\\.gson\\.(Json(Object|Array|Primitive|Null)|internal\\.(LinkedTreeMap|LazilyParsedNumber))",
                    "java\\.(lang\\.Class|math\\.(RoundingMode|MathContext)|time\\.(DayOfWeek|Month|temporal\\.ChronoUnit))",
                    "java\\.util\\.(TimeZone|concurrent\\.TimeUnit)",
                    "javax\\.money\\.(Monetary|Currency|Rounding)Context",
                    "javax\\.xml\\.(datatype\\.(XMLGregorianCalendar|Duration)|namespace\\.QName)",
                    "kotlin\\.(Pair|Triple|Unit)",
                    "org\\.javamoney\\.moneta\\.((Fast|Rounded)?Money|BuildableCurrencyUnit)",
                    "org\\.javamoney\\.moneta\\.spi\\.(JDKCurrencyAdapter|DefaultRounding)",
                    "org\\.joda\\.time\\.[\\w$]+",
                    "org\\.springframework\\.data\\.domain\\.(PageImpl|SliceImpl|PageRequest|Unpaged|Sort(\\$\\w+)?)",
                    "org\\.springframework\\.data\\.web\\.PagedModel",
                    "org\\.springframework\\.http\\.(ResponseEntity|Http(Entity|Headers|Status)|DefaultHttpStatusCode|ProblemDetail)"));

    static boolean isShortListed(Class<?> type) {
        return SHORT_LIST.matcher(type.getName()).matches();
    }

    /** Making an array runs no code of its element class, and each element is judged for itself. */
    boolean allows(Class<?> type) {
        return type.isArray() ? allows(type.getComponentType()) : type.isPrimitive() || allows(type.getName());
    }

    private boolean allows(String name) {
        return packages.stream().anyMatch(allowed -> contains(allowed, name))
                || name.equals(Object.class.getName())
                || Scalar.isNamed(name)
                || SHORT_LIST.matcher(name).matches();
    }

    /** An application in the unnamed package does not own every class. */
    private static boolean contains(String allowed, String name) {
        return allowed.isEmpty()
                ? name.indexOf('.') < 0
                : name.equals(allowed) || name.startsWith(allowed + '.') || name.startsWith(allowed + '$');
    }

    /** Loads the class of a {@link Class#getTypeName() type name}, and does not initialize it. */
    Class<?> load(String name) {
        int brackets = name.indexOf('[');
        String element = brackets < 0 ? name : name.substring(0, brackets);
        Class<?> type = ClassUtils.resolvePrimitiveClassName(element);
        if (type == null && !allows(element)) {
            throw new CodecException("it names a class outside the application's and idempotent.results.packages");
        }
        try {
            type = type != null ? type : Class.forName(element, false, loader);
        } catch (ClassNotFoundException e) {
            throw new CodecException("it names a class that is no longer there", e);
        }
        for (int at = element.length(); at < name.length(); at += 2) {
            if (!name.startsWith("[]", at)) {
                throw Input.damaged();
            }
            type = type.arrayType();
        }
        return type;
    }

    static CodecException refusal(Class<?> type) {
        return new CodecException(type.getTypeName() + " is neither declared nor one of the application's classes")
                .withRemedy("Add " + type.getPackageName()
                        + " to idempotent.results.packages, or to the packages of a BinaryResultCodec of your own");
    }
}
