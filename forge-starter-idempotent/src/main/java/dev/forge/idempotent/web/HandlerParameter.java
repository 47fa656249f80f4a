package dev.forge.idempotent.web;

import java.lang.annotation.Annotation;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.BindParam;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.SessionAttribute;

/**
 * What one parameter of a handler is made of.
 *
 * @param names of the request's parameters and parts that go into it
 */
record HandlerParameter(int index, Source source, Set<String> names) {

    /** Annotations from these packages do not stand for an argument resolver of the application's. */
    private static final List<String> KNOWN_ANNOTATIONS = List.of(
            "org.springframework.",
            "org.springdoc.",
            "org.hibernate.",
            "jakarta.",
            "io.swagger.",
            "dev.forge.idempotent.Idem");

    /** For the first three, a constructor of the application's makes the argument, and may put the time into it. */
    enum Source {
        BODY,
        PART,
        /** An object that Spring binds to the query and the form. */
        FORM,
        /** What the server supplies: from the model, the session, an attribute, a converter or its own resolver. */
        STATE,
        OTHER
    }

    /** {@code isBound} tells whether Spring makes a parameter anew that no annotation assigns a part of the request. */
    static HandlerParameter of(MethodParameter parameter, Predicate<MethodParameter> isBound) {
        int index = parameter.getParameterIndex();
        ResolvableType type = ResolvableType.forMethodParameter(parameter);
        boolean plain = WebType.isPlain(type);
        if (isBody(parameter)) {
            return new HandlerParameter(index, readsBodyIntoObject(parameter) ? Source.BODY : Source.OTHER, Set.of());
        }
        if (parameter.hasParameterAnnotation(RequestPart.class)) {
            return new HandlerParameter(
                    index, plain ? Source.OTHER : Source.PART, Set.of(nameOf(parameter, RequestPart.class)));
        }
        if (plain || isAssigned(parameter) || !isBound.test(parameter)) {
            return new HandlerParameter(
                    index,
                    isSupplied(parameter, plain) ? Source.STATE : Source.OTHER,
                    plain ? Set.of(nameOf(parameter, RequestParam.class)) : Set.of());
        }
        return new HandlerParameter(
                index, Source.FORM, propertiesOf(WebType.WRAPPER.includes(type.toClass()) ? type.getGeneric() : type));
    }

    boolean isState() {
        return source == Source.STATE;
    }

    private static boolean isSupplied(MethodParameter parameter, boolean plain) {
        if (parameter.hasParameterAnnotation(SessionAttribute.class)
                || parameter.hasParameterAnnotation(RequestAttribute.class)) {
            return true;
        }
        if (isAssigned(parameter)) {
            // Spring Data's converter loads an entity for a path variable or a parameter.
            return !plain
                    && !Map.class.isAssignableFrom(parameter.getParameterType())
                    && (parameter.hasParameterAnnotation(PathVariable.class)
                            || parameter.hasParameterAnnotation(RequestParam.class));
        }
        return !plain || parameter.hasParameterAnnotation(ModelAttribute.class) || isOwnResolvers(parameter);
    }

    /** Whether it has an annotation that may stand for an argument resolver of the application's. */
    static boolean isOwnResolvers(MethodParameter parameter) {
        return Arrays.stream(parameter.getParameterAnnotations())
                .map(annotation -> annotation.annotationType().getName())
                .anyMatch(name -> KNOWN_ANNOTATIONS.stream().noneMatch(name::startsWith));
    }

    static boolean isBody(MethodParameter parameter) {
        Class<?> type = parameter.getParameterType();
        return parameter.hasParameterAnnotation(RequestBody.class)
                || HttpEntity.class.isAssignableFrom(type)
                || WebType.INPUT.includes(type);
    }

    static boolean readsBodyIntoObject(MethodParameter parameter) {
        return isBody(parameter) && !WebType.isPlain(ResolvableType.forMethodParameter(parameter));
    }

    static boolean isModel(MethodParameter parameter) {
        return parameter.getParameterType() == Map.class && !parameter.hasParameterAnnotations();
    }

    /** All headers at once, or one that passes the test. */
    static boolean isHeaders(MethodParameter parameter, Predicate<String> named) {
        RequestHeader header = parameter.getParameterAnnotation(RequestHeader.class);
        return parameter.getParameterType() == HttpHeaders.class
                || (header != null
                        && (Map.class.isAssignableFrom(parameter.getParameterType())
                                || named.test(header.name().isEmpty() ? header.value() : header.name())));
    }

    /** The name of the request's parameter or part. */
    static String nameOf(MethodParameter parameter, Class<? extends Annotation> namedBy) {
        return MergedAnnotations.from(parameter.getParameterAnnotations())
                .get(namedBy)
                .getValue("name", String.class)
                .filter(StringUtils::hasText)
                .orElseGet(() -> String.valueOf(parameter.getParameterName()));
    }

    /** Whether an annotation says where its value comes from, such as a header or the session. */
    static boolean isAssigned(MethodParameter parameter) {
        return Arrays.stream(parameter.getParameterAnnotations())
                .map(Annotation::annotationType)
                .anyMatch(kind -> kind == Value.class
                        || (kind != ModelAttribute.class
                                && kind.getPackageName().equals(RequestParam.class.getPackageName())));
    }

    private static Set<String> propertiesOf(ResolvableType type) {
        Set<String> names = new HashSet<>();
        ReflectionUtils.doWithFields(type.toClass(), field -> {
            BindParam renamed = field.getAnnotation(BindParam.class);
            names.add(renamed == null ? field.getName() : renamed.value());
        });
        Arrays.stream(type.toClass().getDeclaredConstructors())
                .flatMap(constructor -> Arrays.stream(constructor.getParameters()))
                .flatMap(parameter -> Stream.ofNullable(parameter.getAnnotation(BindParam.class)))
                .forEach(renamed -> names.add(renamed.value()));
        return names;
    }
}
