package dev.forge.idempotent.web;

import dev.forge.idempotent.key.ClientKey;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * How HTTP requests are read.
 *
 * @param keyHeaders The headers that carry a client's key. OpenAPI shows the first.
 * @param ignoredParameters Query and form parameters that do not tell requests apart, unless the handler takes them.
 * @param excludedPaths Path patterns whose handlers are guarded only by an annotation of their own, and not by their class's or the pointcut.
 * @param refusalView The view that shows a refusal to a browser, in place of the built-in page.
 */
@ConfigurationProperties("idempotent.http")
record IdempotentHttpProperties(
        @DefaultValue({ClientKey.HEADER, ClientKey.ALTERNATE_HEADER})
        List<String> keyHeaders,

        @DefaultValue({"_", "_t"}) Set<String> ignoredParameters,
        @DefaultValue List<String> excludedPaths,
        @Nullable String refusalView) {

    /** The header that clients are asked to send. */
    String keyHeader() {
        return keyHeaders.isEmpty() ? ClientKey.HEADER : keyHeaders.get(0);
    }
}
