package dev.forge.idempotent.web.form;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.MappedHandler;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.UriComponents;
import org.springframework.web.util.UriComponentsBuilder;
import org.springframework.web.util.UrlPathHelper;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** Tells by a form's action whether its handler takes a token. */
final class TokenForms {

    private record Target(PathPattern pattern, boolean takesToken) {}

    /** The most specific first, as Spring chooses. A hidden field can turn a post into any other write. */
    private final List<Target> targets;

    TokenForms(List<MappedHandler> mappings) {
        targets = mappings.stream()
                .filter(mapping -> mapping.methods().isEmpty()
                        || !mapping.methods().stream().allMatch(method -> Handler.isSafe(method.name())))
                .flatMap(mapping -> mapping.patterns().stream()
                        .flatMap(TokenForms::parsed)
                        .map(pattern -> new Target(
                                pattern,
                                takesToken(
                                        mapping.handler().getMethod(),
                                        mapping.handler().getBeanType()))))
                .sorted(Comparator.comparing(Target::pattern, PathPattern.SPECIFICITY_COMPARATOR)
                        .thenComparing(target -> !target.takesToken()))
                .toList();
    }

    /** A method with a {@code key} finds its token among its arguments. */
    static boolean takesToken(Method method, Class<?> beanClass) {
        Method declared = AopUtils.getMostSpecificMethod(method, beanClass);
        return Stream.of(declared, declared.getDeclaringClass())
                .map(element -> AnnotatedElementUtils.findMergedAnnotation(element, Idempotent.class))
                .filter(Objects::nonNull)
                .limit(1)
                .anyMatch(annotation -> annotation.source() == KeySource.TOKEN
                        && annotation.key().isEmpty()
                        && annotation.keyGenerator().isEmpty());
    }

    /** {@code request} is the one whose page has the form. */
    boolean needsToken(String action, HttpServletRequest request) {
        UriComponents address = UriComponentsBuilder.fromUriString(action).build();
        if (address.getHost() != null && !address.getHost().equalsIgnoreCase(request.getServerName())) {
            return false;
        }
        String path = resolve(address, UrlPathHelper.rawPathInstance.getOriginatingRequestUri(request));
        // With the path that the dispatcher servlet is mapped to, if there is one.
        String prefix = ServletRequestPathUtils.hasParsedRequestPath(request)
                ? ServletRequestPathUtils.getParsedRequestPath(request)
                        .contextPath()
                        .value()
                : request.getContextPath();
        if (!path.startsWith(prefix)) {
            return false;
        }
        PathContainer within = PathContainer.parsePath(path.substring(prefix.length()));
        return targets.stream()
                .filter(target -> target.pattern().matches(within))
                .limit(1)
                .anyMatch(Target::takesToken);
    }

    /** The path that an address leads to from a page. */
    static String resolve(UriComponents address, String page) {
        String path = Objects.toString(address.getPath(), "");
        return path.isEmpty()
                ? page
                : StringUtils.cleanPath(path.startsWith("/") ? path : StringUtils.applyRelativePath(page, path));
    }

    private static Stream<PathPattern> parsed(String pattern) {
        try {
            return Stream.of(PathPatternParser.defaultInstance.parse(pattern));
        } catch (PatternParseException onlyForAntPathMatcher) {
            return Stream.empty();
        }
    }
}
