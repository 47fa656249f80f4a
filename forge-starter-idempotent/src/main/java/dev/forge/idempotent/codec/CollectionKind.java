package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Types;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.LinkedMultiValueMap;

/** The collection classes that results come back as. Their order is part of the format. */
final class CollectionKind {

    static final List<Class<?>> CLASSES = List.of(
            ArrayList.class,
            LinkedHashSet.class,
            LinkedHashMap.class,
            TreeSet.class,
            TreeMap.class,
            LinkedList.class,
            ArrayDeque.class,
            Vector.class,
            EnumSet.class,
            EnumMap.class,
            ConcurrentHashMap.class,
            ConcurrentSkipListSet.class,
            ConcurrentSkipListMap.class,
            LinkedCaseInsensitiveMap.class,
            LinkedMultiValueMap.class);

    private static final List<Comparator<?>> ORDERS =
            List.of(Comparator.naturalOrder(), Collections.reverseOrder(), String.CASE_INSENSITIVE_ORDER);

    private CollectionKind() {}

    /** The class that a collection comes back as, or null if none would be equal to it. */
    static @Nullable Class<?> replacing(Class<?> type, Class<?> declared) {
        // The element class of an enum collection is known only where it is declared as one.
        if (declared == EnumSet.class || declared == EnumMap.class) {
            return declared;
        }
        if (CLASSES.contains(type) && type != EnumMap.class) {
            return type;
        }
        boolean plain = Types.isJdk(type)
                || Stream.of("kotlin.collections.", "org.hibernate.", "com.google.common.collect.")
                        .anyMatch(type.getName()::startsWith);
        if (!plain
                || type.getNestHost() == IdentityHashMap.class
                || type == Properties.class
                || Queue.class.isAssignableFrom(type)) {
            return null;
        }
        if (Map.class.isAssignableFrom(type)) {
            return SortedMap.class.isAssignableFrom(type) ? TreeMap.class : LinkedHashMap.class;
        }
        if (Set.class.isAssignableFrom(type)) {
            return SortedSet.class.isAssignableFrom(type) ? TreeSet.class : LinkedHashSet.class;
        }
        boolean view = Types.isJdk(type) && Collection.class.isAssignableFrom(type);
        return view || List.class.isAssignableFrom(type) ? ArrayList.class : null;
    }

    /** Making such a collection initializes its enum. */
    static boolean isOfEnums(int kind) {
        return CLASSES.get(kind) == EnumSet.class || CLASSES.get(kind) == EnumMap.class;
    }

    /** The number of a collection's comparator, which is 0 if it has none. */
    static int order(Object container) {
        Comparator<?> comparator = null;
        if (container instanceof SortedSet<?> set) {
            comparator = set.comparator();
        } else if (container instanceof SortedMap<?, ?> map) {
            comparator = map.comparator();
        }
        if (comparator != null && !ORDERS.contains(comparator)) {
            throw new CodecException(container.getClass().getName() + " has a comparator of its own");
        }
        return comparator == null ? 0 : ORDERS.indexOf(comparator) + 1;
    }

    static Object create(Class<?> type, int order, Class<?> element) {
        Comparator<?> comparator = order == 0 ? null : ORDERS.get(order - 1);
        if (type == ArrayList.class) {
            return new ArrayList<>();
        } else if (type == LinkedHashMap.class) {
            return new LinkedHashMap<>();
        } else if (type == TreeSet.class) {
            return new TreeSet<>(comparator);
        } else if (type == TreeMap.class) {
            return new TreeMap<>(comparator);
        } else if (type == ConcurrentSkipListSet.class) {
            return new ConcurrentSkipListSet<>(comparator);
        } else if (type == ConcurrentSkipListMap.class) {
            return new ConcurrentSkipListMap<>(comparator);
        }
        return Map.class.isAssignableFrom(type)
                ? CollectionFactory.createMap(type, element, 16)
                : CollectionFactory.createCollection(type, element, 16);
    }
}
