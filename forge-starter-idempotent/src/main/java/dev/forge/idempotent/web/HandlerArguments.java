package dev.forge.idempotent.web;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.caller.RequestHeaders;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.spi.GuardedMethod;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RequestPart;

/** What a handler's arguments say about the request: which parts of it they hold, and which of them do not count. */
final class HandlerArguments {

    private final GuardedMethod method;
    private final SingletonSupplier<List<HandlerParameter>> counted;
    private final Set<String> ignoredParameters = new HashSet<>();
    private final Set<String> ignoredParts = new HashSet<>();
    private final boolean takesRawRequest;
    private final boolean takesBody;
    private final boolean countsBody;
    private final boolean digestsBody;
    private final boolean hasOwnResolver;

    HandlerArguments(
            GuardedMethod method,
            List<MethodParameter> parameters,
            List<String> keyHeaders,
            Predicate<MethodParameter> isBound) {
        this.method = method;
        parameters.forEach(this::findIgnored);
        List<MethodParameter> counting = countedBy(method, parameters).stream()
                .filter(parameter -> counts(parameter, keyHeaders))
                .map(parameter -> parameter.withContainingClass(method.beanClass()))
                .toList();
        // The argument resolvers do not exist yet.
        counted = SingletonSupplier.of(() -> counting.stream()
                .map(parameter -> HandlerParameter.of(parameter, isBound))
                .toList());
        takesRawRequest =
                parameters.stream().map(MethodParameter::getParameterType).anyMatch(WebType.REQUEST::includes);
        takesBody = parameters.stream().anyMatch(HandlerParameter::isBody);
        countsBody = counting.stream().anyMatch(HandlerParameter::isBody);
        digestsBody = counting.stream().anyMatch(HandlerParameter::readsBodyIntoObject)
                && (!method.hasBusinessKey()
                        || method.annotation().fingerprint().isEmpty());
        hasOwnResolver = parameters.stream().anyMatch(HandlerParameter::isOwnResolvers);
    }

    /** The query and form parameters that {@link IdempotentIgnore} leaves out. */
    Set<String> ignoredParameters() {
        return ignoredParameters;
    }

    boolean takesBody() {
        return takesBody;
    }

    boolean takesRawRequest() {
        return takesRawRequest;
    }

    boolean digestsBody() {
        return digestsBody;
    }

    List<HandlerParameter> counted() {
        return counted.obtain();
    }

    /** What to hash. It stays the same when the handler gains a parameter of the framework's, such as the request. */
    @Nullable
    Object content(@Nullable Object[] arguments, RequestView request) {
        checkBodyIsSeen(request);
        List<@Nullable Object> values = new ArrayList<>();
        counted().forEach(parameter -> values.add(bodyOf(arguments[parameter.index()])));
        return withRest(values, request);
    }

    /** As {@link #content}, with what was sent in place of the objects that were made of it; null if there are none. */
    @Nullable
    Object verbatim(@Nullable Object[] arguments, RequestView request) {
        List<@Nullable Object> values = new ArrayList<>();
        boolean differs = false;
        for (HandlerParameter parameter : counted()) {
            Object value = bodyOf(arguments[parameter.index()]);
            Object sent = value == null ? null : sentFor(parameter, request);
            differs |= sent != null;
            values.add(sent != null ? sent : value);
        }
        return differs ? withRest(values, request) : null;
    }

    /**
     * The request as it was sent, without the arguments that the server supplied. Those can be made of any part of it, so
     * its headers count too. Null if there are none, or if the request is not known in full.
     */
    @Nullable
    Object withoutState(@Nullable Object[] arguments, RequestView request) {
        if (counted().stream().noneMatch(HandlerParameter::isState) || !isBodyKnown(request)) {
            return null;
        }
        List<@Nullable Object> values = new ArrayList<>();
        for (HandlerParameter parameter : counted()) {
            Object sent = sentFor(parameter, request);
            values.add(sent != null || parameter.isState() ? sent : bodyOf(arguments[parameter.index()]));
        }
        return List.of(values, request.target(), uploadsOf(request), new RequestHeaders(request).besideTheLogin());
    }

    /** A resolver may have read the body, and then only its argument holds that. */
    private boolean isBodyKnown(RequestView request) {
        if (request.isMultipart()) {
            return !partsOf(request).isEmpty();
        }
        List<String> length = request.headers(HttpHeaders.CONTENT_LENGTH);
        return countsBody
                || (!takesBody && (request.hasForm() || !hasOwnResolver))
                || (length.isEmpty()
                        ? request.headers(HttpHeaders.CONTENT_TYPE).isEmpty()
                                && request.headers(HttpHeaders.TRANSFER_ENCODING)
                                        .isEmpty()
                        : length.equals(List.of("0")));
    }

    static IdempotentException unseenBody(String label) {
        return ClientKey.explained(
                ErrorCode.KEY_INVALID.exception("No argument of " + label + " holds the request's body, so it cannot"
                        + " be told from another. Take it as an argument, in a handler a @RequestBody, or say what"
                        + " counts with the key and fingerprint attributes."),
                "This request's body cannot be told from another, because the server takes no @RequestBody here.");
    }

    /** Null if it is not known in full. */
    private @Nullable Object sentFor(HandlerParameter parameter, RequestView request) {
        return switch (parameter.source()) {
            case BODY -> request.sentBody();
            case PART -> partsOf(request).get(parameter.names().iterator().next());
            case FORM ->
                request.isMultipart() && partsOf(request).isEmpty()
                        ? null
                        : List.of(request.target(), request.alsoBoundTo(parameter.names()), uploadsOf(request));
            case STATE, OTHER -> null;
        };
    }

    /** Adds what a handler could read from the request itself, and what neither its arguments nor the target hold. */
    private @Nullable Object withRest(List<@Nullable Object> values, RequestView request) {
        // A lone argument stands for itself, as it does for a service that shares the handler's name.
        Object selected = values.size() == 1 ? values.get(0) : values;
        if (takesBody) {
            return selected;
        }
        // The target is no part of a business key's fingerprint.
        boolean targetCounts = !method.hasBusinessKey() || method.annotation().source() == KeySource.TOKEN;
        if (!targetCounts && values.isEmpty() && (request.hasForm() || request.isMultipart())) {
            return List.of(request.target(), uploadsOf(request));
        }
        if (!request.isMultipart()) {
            return selected;
        }
        Map<String, List<?>> others = uploadsOf(request);
        counted().forEach(parameter -> others.keySet().removeAll(parameter.names()));
        return others.isEmpty() ? selected : Arrays.asList(selected, others);
    }

    /** The parts that are not among the request's parameters. */
    private Map<String, List<?>> uploadsOf(RequestView request) {
        Map<String, List<?>> uploads = new HashMap<>(partsOf(request));
        uploads.keySet().removeIf(name -> ignoredParameters.contains(name) || ignoredParts.contains(name));
        uploads.values().removeIf(parts -> parts.stream().allMatch(request::isField));
        return uploads;
    }

    private Map<String, ? extends List<?>> partsOf(RequestView request) {
        try {
            return request.isMultipart() ? request.parts() : Map.of();
        } catch (RuntimeException unreadable) {
            // The application's own multipart resolver may have used the body up. Then only the arguments hold it.
            if (takesRawRequest) {
                throw unreadable;
            }
            return Map.of();
        }
    }

    private void checkBodyIsSeen(RequestView request) {
        if (!takesBody
                && !request.hasForm()
                && !request.isMultipart()
                && (takesRawRequest ? request.bodyLength() != 0 : !hasOwnResolver && saysSomething(request))) {
            throw unseenBody(method.label());
        }
    }

    /** Many clients send {} when they have nothing to say, and some send nothing in chunks. */
    private static boolean saysSomething(RequestView request) {
        long length = request.bodyLength();
        return length > 0 && !(length == 2 && request.hasBodyOf(MediaType.APPLICATION_JSON_VALUE));
    }

    static @Nullable Object bodyOf(@Nullable Object value) {
        return value instanceof HttpEntity<?> entity ? entity.getBody() : value;
    }

    /** The parameters whose arguments the guard selects, whatever the entry point. */
    private static List<MethodParameter> countedBy(GuardedMethod method, List<MethodParameter> parameters) {
        Object selected =
                method.counted(IntStream.range(0, parameters.size()).boxed().toArray());
        List<?> indexes = selected instanceof List<?> several ? several : Arrays.asList(selected);
        return parameters.stream()
                .filter(parameter -> indexes.contains(parameter.getParameterIndex()))
                .toList();
    }

    /** Headers do not count unless a parameter names one, because a retry has new trace ids and dates. */
    private static boolean counts(MethodParameter parameter, List<String> keyHeaders) {
        boolean detail = WebType.REQUEST_DETAIL.includes(parameter.getParameterType())
                && !HandlerParameter.isAssigned(parameter)
                && !HandlerParameter.isOwnResolvers(parameter);
        return !detail
                && !HandlerParameter.isModel(parameter)
                && !HandlerParameter.isHeaders(
                        parameter, name -> keyHeaders.stream().anyMatch(name::equalsIgnoreCase));
    }

    private void findIgnored(MethodParameter parameter) {
        MergedAnnotations annotations = MergedAnnotations.from(parameter.getParameterAnnotations());
        if (annotations.isPresent(RequestBody.class) || annotations.isPresent(RequestHeader.class)) {
            return;
        }
        if (annotations.isPresent(IdempotentIgnore.class)) {
            ignoredParameters.add(HandlerParameter.nameOf(parameter, RequestParam.class));
            ignoredParts.add(HandlerParameter.nameOf(parameter, RequestPart.class));
        }
        ReflectionUtils.doWithFields(
                parameter.getParameterType(),
                field -> ignoredParameters.add(field.getName()),
                field -> AnnotatedElementUtils.hasAnnotation(field, IdempotentIgnore.class));
    }
}
