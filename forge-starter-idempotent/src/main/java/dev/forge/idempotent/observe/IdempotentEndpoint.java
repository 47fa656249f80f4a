package dev.forge.idempotent.observe;

import dev.forge.idempotent.aop.KeyLookup.NamedCaller;
import dev.forge.idempotent.call.refusal.Reference;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.engine.GlobalSwitch.Setting;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoreUnavailableException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.lang.Nullable;
import org.springframework.util.Assert;

/** The actuator endpoint. Optional parameters have Spring's own {@code Nullable}, the one mark that both Boot lines read. */
@Endpoint(id = IdempotentEndpoint.ID, defaultAccess = Access.READ_ONLY)
public final class IdempotentEndpoint {

    static final String ID = "idempotent";

    private final Statistics statistics;
    private final KeyQueries keys;
    private final Engine engine;
    private final GlobalSwitch globalSwitch;
    private final SharedSwitch shared;

    IdempotentEndpoint(
            Statistics statistics, KeyQueries keys, Engine engine, GlobalSwitch globalSwitch, SharedSwitch shared) {
        this.statistics = statistics;
        this.keys = keys;
        this.engine = engine;
        this.globalSwitch = globalSwitch;
        this.shared = shared;
    }

    /**
     * Lists the operations, or looks up a business key, a client's key or a token.
     *
     * @param key text, or a list of parts where the parameter is repeated
     * @param group a listener's group or queue, where that is part of its operation
     * @param caller the name of the user whose key it is
     * @param header {@code Name:value}, for each header that names that user or its tenant
     */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> read(
            @Nullable String operation,
            @Nullable Object key,
            @Nullable String group,
            @Nullable String caller,
            @Nullable Object header) {
        if (operation == null && key == null) {
            return new WebEndpointResponse<>(summary());
        }
        if (operation == null || key == null) {
            throw invalid("Give both operation and key, or neither.");
        }
        return answer(() -> keys.find(operation, key, group, new NamedCaller(caller, headers(header))));
    }

    /** Takes a refusal's reference, or a key's digest. */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> find(@Selector String reference) {
        return answer(() -> digest(reference)
                .map(key -> keys.describe(List.of(key), Duration.ZERO))
                .orElseGet(() -> keys.describe(reference(reference))));
    }

    /** Frees a call's keys, and with {@code ledger} deletes its row too. */
    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> forget(@Selector String reference, @Nullable Boolean ledger) {
        checkMayWrite();
        return answer(() -> keys.forget(
                digest(reference)
                        .map(List::of)
                        .orElseGet(() -> reference(reference).keys()),
                Boolean.TRUE.equals(ledger)));
    }

    /**
     * Moves the switch.
     *
     * @param everywhere whether for every instance, and until it is reset
     * @param operation the only one to switch
     * @param reset whether to take back what was set for every instance
     */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> flip(
            @Nullable Boolean enabled,
            @Nullable Boolean dryRun,
            @Nullable Boolean everywhere,
            @Nullable String operation,
            @Nullable Boolean reset) {
        checkMayWrite();
        boolean resets = Boolean.TRUE.equals(reset);
        return answer(() -> {
            Assert.isTrue(resets == (enabled == null && dryRun == null), "Give enabled or dryRun, or else reset.");
            Assert.isTrue(
                    operation == null || !operation.isBlank(), "The operation is blank. Leave it out to switch all.");
            if (!Boolean.TRUE.equals(everywhere)) {
                Assert.isTrue(!resets && operation == null, "Both operation and reset need everywhere.");
                SwitchRefresh.flip(globalSwitch, new Setting(enabled, dryRun), "the actuator endpoint");
            } else if (resets) {
                shared.reset(operation);
            } else {
                shared.set(operation == null ? GlobalSwitch.ALL : operation, new Setting(enabled, dryRun));
            }
            Map<String, Object> state = SwitchRefresh.describe(globalSwitch);
            if (operation != null) {
                state.put("operationKnown", statistics.counts().containsKey(operation));
            }
            return state;
        });
    }

    private void checkMayWrite() {
        if (!shared.isWritable()) {
            throw invalid("This endpoint only reads, unless " + WriteAccess.PROPERTY + " is unrestricted.");
        }
    }

    private Map<String, Object> summary() {
        Map<String, Object> summary = SwitchRefresh.describe(globalSwitch);
        engine.outage().ifPresent(reason -> summary.put("outage", reason));
        summary.put("running", engine.running());
        summary.put("waiting", engine.waiting());
        summary.put("unconfirmed", engine.unconfirmed());
        summary.put("operations", statistics.counts());
        summary.put("wouldHaveStopped", statistics.dryRun.summary());
        return summary;
    }

    private static Map<String, List<String>> headers(@Nullable Object given) {
        Map<String, List<String>> headers = new TreeMap<>();
        List<?> lines = given == null ? List.of() : given instanceof List<?> several ? several : List.of(given);
        for (Object line : lines) {
            String[] parts = line.toString().split(":", 2);
            Assert.isTrue(parts.length == 2, "Write a header as Name:value.");
            headers.computeIfAbsent(parts[0].strip().toLowerCase(Locale.ROOT), name -> new ArrayList<>())
                    .add(parts[1].strip());
        }
        return headers;
    }

    private static Optional<Digest> digest(String text) {
        return Optional.of(text.strip())
                .filter(digest -> digest.matches("[\\w-]{22}"))
                .map(digest ->
                        Digest.readFrom(ByteBuffer.wrap(Base64.getUrlDecoder().decode(digest))));
    }

    private static Reference reference(String text) {
        return Reference.parse(text.strip())
                .orElseThrow(() -> invalid(
                        "This is no reference and no digest, or it is mistyped. Look a key up with ?operation=&key=."));
    }

    /** Answers an outage itself, because the application's exception handlers could make anything of it. */
    private static WebEndpointResponse<Map<String, Object>> answer(Supplier<Map<String, Object>> question) {
        try {
            return new WebEndpointResponse<>(question.get());
        } catch (StoreUnavailableException e) {
            return new WebEndpointResponse<>(
                    Map.of("outage", String.valueOf(e.getMessage())), WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
        } catch (IllegalArgumentException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    private static InvalidEndpointRequestException invalid(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }
}
