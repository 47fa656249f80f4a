package dev.forge.idempotent.observe;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.aop.KeyLookup;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.support.Futures;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.lang.Nullable;

/**
 * The actuator endpoint. It tells a record's state and never its result. Optional parameters have Spring's own
 * {@code Nullable}, the one mark that both Boot lines read.
 */
@Endpoint(id = "idempotent", defaultAccess = Access.READ_ONLY)
public final class IdempotentEndpoint {

    static final String ACCESS = "management.endpoint.idempotent.access";

    private static final String FREE = "free";

    private final Statistics statistics;

    private final KeyLookup keys;
    private final Engine engine;
    private final GlobalSwitch globalSwitch;
    private final boolean mayWrite;

    public IdempotentEndpoint(Statistics statistics, KeyLookup keys, Engine engine, GlobalSwitch globalSwitch) {
        this(statistics, keys, engine, globalSwitch, true);
    }

    IdempotentEndpoint(
            Statistics statistics, KeyLookup keys, Engine engine, GlobalSwitch globalSwitch, boolean mayWrite) {
        this.mayWrite = mayWrite;
        this.statistics = statistics;

        this.keys = keys;
        this.engine = engine;
        this.globalSwitch = globalSwitch;
    }

    /**
     * Lists the operations, or looks a business key up.
     *
     * @param key text, or a list of parts where the parameter is repeated
     * @param group a listener's group or queue, where that is part of its operation
     */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> read(
            @Nullable String operation, @Nullable Object key, @Nullable String group) {
        if (operation == null && key == null) {
            return new WebEndpointResponse<>(summary());
        }
        if (operation == null || key == null) {
            throw invalid("Give both operation and key, or neither.");
        }
        List<Lookup> lookups = lookups(operation, key, group);
        // A misspelt name finds nothing, which must not pass for a call that never ran.
        boolean known = statistics.counts().containsKey(operation);
        return answer(lookups.get(0).key(), () -> {
            Lookup taken = lookups.stream()
                    .filter(each -> !state(each).equals(FREE))
                    .findFirst()
                    .orElse(lookups.get(0));
            return Map.of("digest", taken.key().toString(), "state", state(taken), "operationKnown", known);
        });
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> find(@Selector String digest) {
        Digest key = parse(digest);
        return answer(key, () -> Map.of("state", state(new Lookup(key, record -> true))));
    }

    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> forget(@Selector String digest) {
        checkMayWrite();
        Digest key = parse(digest);
        return answer(key, () -> {
            boolean forgotten = Futures.await(KeyGroup.forget(engine, key));
            if (forgotten) {
                LogFactory.getLog(IdempotentEndpoint.class)
                        .warn("Key " + key + " was forgotten by the actuator endpoint");
            }
            return Map.of("forgotten", forgotten);
        });
    }

    @WriteOperation
    public Map<String, Object> flip(boolean enabled) {
        checkMayWrite();
        SwitchRefresh.flip(globalSwitch, enabled, "the actuator endpoint");
        return Map.of("enabled", enabled);
    }

    private void checkMayWrite() {
        if (!mayWrite) {
            throw invalid("This endpoint only reads, unless " + ACCESS + " is unrestricted.");
        }
    }

    private Map<String, Object> summary() {
        Map<String, Object> summary = new LinkedHashMap<>();
        summary.put("enabled", globalSwitch.isOn());
        engine.outage().ifPresent(reason -> summary.put("outage", reason));
        summary.put("running", engine.running());
        summary.put("waiting", engine.waiting());
        summary.put("unconfirmed", engine.unconfirmed());
        summary.put("operations", statistics.counts());
        return summary;
    }

    private String state(Lookup key) {
        try {
            return Futures.await(key.find(engine))
                    .map(record -> record.state().name().toLowerCase(Locale.ROOT))
                    .orElse(FREE);
        } catch (IdempotentException.OutcomeUnknown unreadable) {
            return "unknown";
        }
    }

    private List<Lookup> lookups(String operation, Object key, @Nullable String group) {
        try {
            return keys.ofBusinessKey(operation, key, group);
        } catch (IllegalArgumentException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    private static Digest parse(String text) {
        String digest = text.strip();
        if (!digest.matches("[\\w-]{22}")) {
            throw invalid("A digest has 22 characters of base64url. Look a business key up with ?operation=&key=.");
        }
        return Digest.readFrom(ByteBuffer.wrap(Base64.getUrlDecoder().decode(digest)));
    }

    /** Answers an outage itself, because the application's exception handlers could make anything of it. */
    private static WebEndpointResponse<Map<String, Object>> answer(Digest key, Supplier<Map<String, Object>> question) {
        Map<String, Object> body = new TreeMap<>(Map.of("digest", key.toString()));
        try {
            body.putAll(question.get());
            return new WebEndpointResponse<>(body);
        } catch (StoreUnavailableException e) {
            body.put("outage", String.valueOf(e.getMessage()));
            return new WebEndpointResponse<>(body, WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
        }
    }

    private static InvalidEndpointRequestException invalid(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }
}
