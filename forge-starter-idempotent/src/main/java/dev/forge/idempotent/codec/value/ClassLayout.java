package dev.forge.idempotent.codec.value;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EventObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The fields that hold a class's data, for hashes and results alike.
 *
 * @param members sorted by name
 * @param detachable false if the members are not enough to rebuild an instance, as with an inner class or a lazy loader
 */
public record ClassLayout(List<Member> members, boolean detachable) {

    /** How many levels of objects and containers a value may have. */
    public static final int MAX_DEPTH = 256;

    /** Describes a class, or refuses one that has state which its fields do not show. */
    public static ClassLayout of(Class<?> type) {
        String stream = Types.whyStream(type);
        if (stream != null) {
            throw new CodecException(stream);
        }
        if (type.isHidden() || Proxy.isProxyClass(type) || LibraryType.is(type, "kotlin.Function")) {
            throw new CodecException(type.getName() + " is a lambda or a proxy, not data");
        }
        if (type.isInterface()) {
            throw new CodecException(type.getName() + " is an interface");
        }
        List<Field> fields = new ArrayList<>();
        List<Member> members = new ArrayList<>();
        boolean detachable = !EventObject.class.isAssignableFrom(type);
        for (Class<?> c = type; c != null && c != Object.class; c = c.getSuperclass()) {
            if (Types.isContainer(type) && Types.isStock(c)) {
                break;
            }
            for (Field field : c.getDeclaredFields()) {
                String name = field.getName();
                detachable &= !name.startsWith("this$") && !name.equals("$$_hibernate_attributeInterceptor");
                if (holdsData(field)) {
                    fields.add(field);
                }
            }
            Member inherited = Types.isJdk(c) || !Types.isJdk(c.getSuperclass()) ? null : Member.inheritedBy(c);
            if (inherited != null) {
                members.add(inherited);
                break;
            }
        }
        // The JDK's fields change between releases, so they stay closed even under --add-opens.
        if ((Types.isJdk(type) && type != Object.class && !Types.isContainer(type))
                || !fields.stream().allMatch(f -> !Types.isJdk(f.getDeclaringClass()) && f.trySetAccessible())) {
            throw new CodecException(type.getName() + " keeps its state in fields that cannot be read");
        }
        Map<Class<?>, FieldWrites> writes = new HashMap<>();
        for (Field field : fields) {
            FieldWrites known = writes.computeIfAbsent(field.getDeclaringClass(), FieldWrites::of);
            members.add(Member.of(uniqueName(field, fields), field, type, known));
        }
        members.sort(Comparator.comparing(Member::name));
        return new ClassLayout(List.copyOf(members), detachable);
    }

    /** Of the fields that compilers and weavers add, only captures, delegates and outer data objects hold data. */
    private static boolean holdsData(Field field) {
        String name = field.getName();
        if (Modifier.isStatic(field.getModifiers())
                || name.startsWith("$$_hibernate_")
                || name.startsWith("_persistence_")) {
            return false;
        }
        Class<?> owner = field.getDeclaringClass();
        if (name.startsWith("this$")) {
            return owner.isMemberClass() && !Types.isComponent(field.getType());
        }
        return !field.isSynthetic()
                || name.startsWith("$$delegate_")
                || owner.isAnonymousClass()
                || owner.isLocalClass();
    }

    private static String uniqueName(Field field, List<Field> fields) {
        String name = field.getName();
        boolean shadowed = fields.stream().filter(f -> f.getName().equals(name)).count() > 1;
        return shadowed ? field.getDeclaringClass().getName() + '.' + name : name;
    }
}
