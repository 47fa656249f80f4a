package dev.forge.idempotent.call.envelope;

import java.beans.PropertyDescriptor;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ReflectionUtils;

/**
 * A property that a client sees under its own name, whichever JSON library writes it. An annotation of such a library that
 * is not known to leave the property as it is counts as hiding it.
 */
interface ShownProperty {

    @Nullable
    Object read(Object owner);

    /** Those of the names that the class shows. */
    static Map<String, ShownProperty> of(Class<?> type, List<String> names) {
        Map<String, ShownProperty> shown = new HashMap<>();
        for (String name : names) {
            ShownProperty property = of(type, name);
            if (property != null) {
                shown.put(name, property);
            }
        }
        return shown;
    }

    private static @Nullable ShownProperty of(Class<?> type, String name) {
        PropertyDescriptor descriptor = BeanUtils.getPropertyDescriptor(type, name);
        Method getter = descriptor == null ? null : descriptor.getReadMethod();
        Method setter = descriptor == null ? null : descriptor.getWriteMethod();
        Field field = ReflectionUtils.findField(type, name, null);
        if ((getter == null && field == null)
                || annotationsOf(type).anyMatch(annotation -> hidesOnClass(annotation, name))
                || Stream.<@Nullable AnnotatedElement>of(getter, setter, field)
                        .flatMap(ShownProperty::annotationsOf)
                        .anyMatch(annotation -> hidesOnMember(annotation, name))
                || (field != null && Modifier.isTransient(field.getModifiers()))) {
            return null;
        }
        // A builder's success() returns the envelope itself, and changes it.
        if (getter != null && BeanUtils.isSimpleValueType(getter.getReturnType()) && getter.trySetAccessible()) {
            return owner -> ReflectionUtils.invokeMethod(getter, owner);
        }
        boolean visible = field != null
                && (getter != null || Modifier.isPublic(field.getModifiers()))
                && !Modifier.isStatic(field.getModifiers());
        return field != null && visible && field.trySetAccessible()
                ? owner -> ReflectionUtils.getField(field, owner)
                : null;
    }

    private static Stream<MergedAnnotation<?>> annotationsOf(@Nullable AnnotatedElement element) {
        return element == null
                ? Stream.empty()
                : MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).stream()
                        .map(annotation -> annotation);
    }

    private static boolean hidesOnClass(MergedAnnotation<?> annotation, String name) {
        boolean listed = annotation.getValue("value").orElse(null) instanceof String[] names
                && Arrays.asList(names).contains(name);
        return switch (annotation.getType().getSimpleName()) {
            case "JsonIgnoreProperties" -> listed;
            case "JsonIncludeProperties" -> !listed;
            case "JsonAutoDetect", "JsonFilter", "JsonSerialize", "JsonAdapter", "JSONType" -> true;
            default -> false;
        };
    }

    private static boolean hidesOnMember(MergedAnnotation<?> annotation, String name) {
        String kind = annotation.getType().getSimpleName();
        return switch (kind) {
            case "JsonInclude", "JsonAlias", "JsonSetter", "JsonPropertyDescription" -> false;
            case "JsonProperty", "JsonGetter", "JsonbProperty", "JSONField", "SerializedName", "Expose" ->
                !(List.of("", name).containsAll(List.of(text(annotation, "value"), text(annotation, "name")))
                        && !text(annotation, "access").equals("WRITE_ONLY")
                        && !text(annotation, "serialize").equals("false"));
            default -> kind.regionMatches(true, 0, "json", 0, 4);
        };
    }

    private static String text(MergedAnnotation<?> annotation, String attribute) {
        return annotation.getValue(attribute).map(String::valueOf).orElse("");
    }
}
