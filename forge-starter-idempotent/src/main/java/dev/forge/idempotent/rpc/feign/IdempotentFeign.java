package dev.forge.idempotent.rpc.feign;

import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.rpc.Attempt;
import dev.forge.idempotent.rpc.http.IdempotentHttp;
import feign.Capability;
import feign.InvocationHandlerFactory;
import feign.RequestInterceptor;
import feign.RequestTemplate;
import feign.Retryer;
import feign.codec.ErrorDecoder;
import java.util.List;
import java.util.UUID;

/**
 * Makes one Feign client send an {@code Idempotency-Key} with each call, the same on each retry, and throw a refusal as
 * an {@link dev.forge.idempotent.IdempotentException}. A key that the caller set is kept.
 *
 * <p>With Spring Cloud, write {@code @FeignClient(name = "bank", configuration = IdempotentFeign.class)}. With a
 * builder, pass an instance to both {@code requestInterceptor} and {@code addCapability}. Do not declare it as a bean of
 * the application, unless every client should send keys.
 */
public final class IdempotentFeign implements RequestInterceptor, Capability {
    private static final String GENERATED = "\"feign-";

    public IdempotentFeign() {
        Attempt.follow();
    }

    /** Feign calls this for each attempt, with the template that already has the first attempt's key. */
    @Override
    public void apply(RequestTemplate template) {
        if (keys(template, ClientKey.HEADER).isEmpty()
                && keys(template, IdempotentHttp.ALTERNATE_HEADER).isEmpty()) {
            UUID key = IdempotentHttp.keyFor(template.method(), template.path());
            template.header(ClientKey.HEADER, GENERATED + key + "\"");
        }
    }

    /** Feign's {@code header} appends, so an interceptor's key would be sent beside the generated one, or twice in a retry. */
    @Override
    public RequestInterceptor enrich(RequestInterceptor interceptor) {
        return template -> {
            interceptor.apply(template);
            List<String> keys = keys(template, ClientKey.HEADER);
            List<String> alternates = keys(template, IdempotentHttp.ALTERNATE_HEADER);
            boolean displaced = keys.size() + alternates.size() > 1
                    && !keys.isEmpty()
                    && keys.get(0).startsWith(GENERATED);
            replace(template, ClientKey.HEADER, keys.subList(displaced ? 1 : 0, keys.size()));
            replace(template, IdempotentHttp.ALTERNATE_HEADER, alternates);
        };
    }

    @Override
    public InvocationHandlerFactory enrich(InvocationHandlerFactory factory) {
        return new AttemptHandover(factory);
    }

    /** Errors that are not ours still go to the client's own decoder. */
    @Override
    public ErrorDecoder enrich(ErrorDecoder decoder) {
        return new RefusalDecoder(decoder);
    }

    @Override
    public Retryer enrich(Retryer retryer) {
        return new RefusalRetryer(retryer);
    }

    private static void replace(RequestTemplate template, String header, List<String> keys) {
        List<String> distinct = keys.stream().distinct().toList();
        // Some HTTP clients send '?' for a character that they cannot encode, which makes two keys one.
        ClientKey.parse(distinct);
        if (!distinct.equals(keys(template, header))) {
            template.removeHeader(header);
            distinct.forEach(key -> template.headerLiteral(header, key));
        }
    }

    private static List<String> keys(RequestTemplate template, String header) {
        return List.copyOf(template.headers().getOrDefault(header, List.of()));
    }
}
