package dev.forge.idempotent.call.envelope;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Recognises a value that reports a failure, such as <code>{"code":500,"msg":"Out of stock"}</code>. It must say so where
 * its client can see it, and hold nothing that could be a result. In doubt it is a success, because a success that was
 * taken for a failure would run again.
 */
public final class FailureEnvelope {

    private static final String SUCCESS = "success";
    private static final String CODE = "code";
    private static final String MSG = "msg";
    private static final String MESSAGE = "message";

    /** The members that describe a failure. Any other that is set may be a result. */
    private static final Pattern DESCRIPTION =
            Pattern.compile("(?i)success|(err(or)?_?)?(code|msg|message)|errors?|reason|timestamp|trace_?id");

    private static final ClassValue<Map<String, ShownProperty>> PROPERTIES = new ClassValue<>() {
        @Override
        protected Map<String, ShownProperty> computeValue(Class<?> type) {
            return ShownProperty.of(type, List.of(SUCCESS, CODE, MSG, MESSAGE));
        }
    };

    private FailureEnvelope() {}

    public static boolean isFailure(@Nullable Object value) {
        try {
            return value != null && saysSo(value) && !holdsResult(value);
        } catch (RuntimeException | LinkageError unreadable) {
            // A sorted map with keys of another type, a getter that throws, or a field that is closed to us.
            return false;
        }
    }

    private static boolean saysSo(Object value) {
        Map<?, ?> members = value instanceof Map<?, ?> map ? map : PROPERTIES.get(value.getClass());
        if (read(value, members, SUCCESS) instanceof Boolean success) {
            // A code such as 202 says that the work is under way.
            return !success && !isBetween(read(value, members, CODE), 201, 299);
        }
        return (members.containsKey(MSG) || members.containsKey(MESSAGE))
                && isBetween(read(value, members, CODE), 400, 599);
    }

    private static boolean isBetween(@Nullable Object code, int first, int last) {
        return code instanceof Number number && number.longValue() >= first && number.longValue() <= last;
    }

    private static @Nullable Object read(Object value, Map<?, ?> members, String name) {
        Object member = members.containsKey(name) ? members.get(name) : null;
        return member instanceof ShownProperty property ? property.read(value) : member;
    }

    /** Fields are read and not getters, since a result counts even if the client is not shown it. */
    private static boolean holdsResult(Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream().anyMatch(entry -> isResult(entry.getKey(), entry.getValue()));
        }
        List<Field> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(
                value.getClass(),
                fields::add,
                field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic());
        fields.forEach(ReflectionUtils::makeAccessible);
        return fields.stream().anyMatch(field -> isResult(field.getName(), ReflectionUtils.getField(field, value)));
    }

    private static boolean isResult(@Nullable Object name, @Nullable Object member) {
        boolean unset = ObjectUtils.isEmpty(member)
                || Boolean.FALSE.equals(member)
                || (member instanceof Number number && number.doubleValue() == 0);
        return !unset && !DESCRIPTION.matcher(String.valueOf(name)).matches();
    }
}
