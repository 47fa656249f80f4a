package dev.forge.idempotent.web;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;

/** Where the guarded handlers are mapped. The text of a route is part of the stored format. */
final class Routes {

    /** The name in {id}, {id:\\d{3}} or {*rest}, but not a quantifier or a class within such an expression. */
    private static final Pattern VARIABLE = Pattern.compile("(?<!\\\\[pP])(\\{\\*?)[^\\d{}:*][^{}:]*");

    private static final List<String> CONDITIONS = List.of("params", "headers", "consumes", "version");

    /** For each handler, the routes of its patterns, without the HTTP method. */
    private final Map<Handler, Map<String, String>> routes = new HashMap<>();

    private final Map<Handler, List<String>> withMethods = new HashMap<>();

    Routes(List<MappedHandler> mappings, Function<Object, @Nullable Handler> handlers) {
        Map<String, Set<Handler>> byRoute = new HashMap<>();
        for (MappedHandler mapping : mappings) {
            Handler handler = handlers.apply(mapping.handler());
            if (handler == null) {
                continue;
            }
            Set<RequestMethod> methods =
                    mapping.methods().isEmpty() ? Set.of(RequestMethod.values()) : mapping.methods();
            for (String pattern : mapping.patterns()) {
                String route = VARIABLE.matcher(pattern).replaceAll("$1") + conditionsOf(handler);
                routes.computeIfAbsent(handler, unused -> new HashMap<>()).put(pattern, route);
                methods.forEach(method -> withMethods
                        .computeIfAbsent(handler, unused -> new ArrayList<>())
                        .add(method + " " + route));
                methods.forEach(method -> byRoute.computeIfAbsent(method + route, unused -> new HashSet<>())
                        .add(handler));
            }
        }
        // Something that we cannot read tells these apart, such as a condition of the application's own. With one
        // route, a request to one of them would be taken for the duplicate of a request to the other.
        byRoute.values().stream().filter(sharing -> sharing.size() > 1).forEach(routes.keySet()::removeAll);
    }

    /** Null where the keys must stay with the Java method. */
    @Nullable
    String of(Handler handler, RequestView request) {
        String route = routes.getOrDefault(handler, Collections.emptyMap()).get(request.pattern());
        return route == null ? null : request.method() + ' ' + route;
    }

    /** Each route that a request to the handler can have. */
    List<String> of(Handler handler) {
        return withMethods.getOrDefault(handler, List.of());
    }

    private static String conditionsOf(Handler handler) {
        Set<String> conditions = new TreeSet<>();
        Stream.of(handler.method().beanClass(), handler.method().method())
                .map(element -> MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                        .get(RequestMapping.class))
                .forEach(mapping -> CONDITIONS.forEach(
                        name -> valuesOf(mapping, name).forEach(value -> conditions.add(' ' + name + ':' + value))));
        return String.join("", conditions);
    }

    /** Framework 6 has no {@code version}. */
    private static Stream<String> valuesOf(MergedAnnotation<?> mapping, String attribute) {
        return mapping.getValue(attribute).stream()
                .flatMap(value -> value instanceof String[] many ? Arrays.stream(many) : Stream.of(value.toString()))
                .filter(value -> !value.isEmpty());
    }
}
