package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.call.Run;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.caller.SpringSecurity;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.HandlerEntry;
import dev.forge.idempotent.web.RequestView;
import dev.forge.idempotent.web.graphql.MutationEntry;
import java.security.Principal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.web.bind.annotation.RequestHeader;

/**
 * Version 1 of the stored format, of release 0.1. Keys belonged to the Java method with all its parameters, a step had the
 * key that it would have had outside its run, and the hash counted every field.
 */
final class Version1 extends ReleasedKey {

    private final ReleasedCallers callers;
    private final @Nullable Request request;
    private final @Nullable Principal user = SpringSecurity.user();

    Version1(Inputs call, String application, Hasher hasher, ReleasedCallers callers, KeyFactory keys) {
        super(call, application, hasher);
        this.callers = callers;
        this.request = requestOf(call.entry(), keys);
    }

    /** No caller was carried to other threads. A mutation was told its request only if it returned a publisher. */
    private static @Nullable Request requestOf(EntryPoint entry, KeyFactory keys) {
        boolean told = !(entry instanceof MutationEntry mutation)
                || mutation.method().style() == ReturnType.Style.MONO
                || mutation.method().style() == ReturnType.Style.FLUX;
        if (told && entry.request() != null) {
            return entry.request();
        }
        CarriedCaller carried = CarriedCaller.swap(null);
        try {
            return keys.currentRequest();
        } finally {
            CarriedCaller.swap(carried);
        }
    }

    /** Its owners were random, so they have no later version's mark. */
    @Override
    boolean wrote(StoredRecord record) {
        return record.mark() != Version2.MARK && record.mark() != StoredRecord.MARK;
    }

    @Override
    StoredRecord found(StoredRecord record, @Nullable Run run) {
        if (record.result().kind() == StoredRecord.Result.Kind.RESPONSE
                && call.entry() instanceof HandlerEntry handler) {
            Version1Responses.sendFromWhereTheyWereRecorded(handler);
        }
        // Nothing tells whether this message made the equal call, or another did. It is neither skipped nor made again.
        boolean unsure = run != null
                && isOfMessage(run)
                && call.today().kind() == KeyKind.DERIVED
                && call.operation().mode() != Mode.REPLAY
                && !record.isRunning();
        return unsure
                ? new StoredRecord(KeyState.UNKNOWN, record.owner(), record.fingerprint(), null, record.result())
                : record;
    }

    /** A listener with no annotation was no parent. */
    private static boolean isOfMessage(Run run) {
        return run.origin() instanceof Run.OfMessage;
    }

    @Override
    List<Lookup> lookups(@Nullable Run run, int place) {
        Digests own = digests().orElse(null);
        if (own == null) {
            return List.of();
        }
        if (run == null || call.today().kind() != KeyKind.DERIVED) {
            return List.of(new Lookup(own.key(), this::wrote));
        }
        return place > 0
                ? List.of()
                : List.of(new Lookup(
                        own.key(),
                        record ->
                                wrote(record) && (isOfMessage(run) ? record.parent() == null : isOfRun(record, run))));
    }

    @Override
    boolean isOfRun(StoredRecord record, Run run) {
        if (!(run.origin() instanceof Run.OfCalls of)) {
            return false;
        }
        ReleasedKey outer = ofCall(of.calls().get(0));
        return outer != null
                && (of.batch()
                                ? Optional.of(outer.operation())
                                : outer.digests().map(Digests::key))
                        .filter(parent -> parent.equals(record.parent()))
                        .isPresent();
    }

    @Override
    ReleasedCaller findCaller() {
        return callers.inVersion1(user, request);
    }

    @Override
    List<Object> tokenHolders() {
        return callers.holders(caller(), request);
    }

    @Override
    Digest operation() {
        return ofOperation(call.operation().name());
    }

    @Override
    Digest route() {
        return operation();
    }

    @Override
    List<String> clientKeys() {
        if (call.entry() instanceof HandlerEntry handler) {
            // A repeated header was refused, but the first attempt may have come by another proxy.
            List<String> lines = handler.request().headers(ClientKey.HEADER);
            return lines.size() > 1 ? ClientKey.distinct(lines) : lines;
        }
        return call.entry() instanceof MutationEntry ? List.of() : call.entry().clientKeys();
    }

    @Override
    @Nullable
    Object target() {
        return request instanceof RequestView http ? http.wholeTarget() : request == null ? null : request.target();
    }

    @Override
    @Nullable
    Object content() {
        if (call.entry() instanceof HandlerEntry handler) {
            return Handlers.content(handler);
        }
        Object arguments = call.values().arguments();
        return call.entry() instanceof MutationEntry ? arguments : call.entry().content(arguments);
    }

    @Override
    @Nullable
    Object verbatim() {
        return null;
    }

    @Override
    String derivedTag() {
        return "DERIVED";
    }

    @Override
    boolean comparesMessages() {
        return true;
    }

    /** A class of its own, so that it is loaded only where Spring's web classes are present. */
    private static final class Handlers {

        static @Nullable Object content(HandlerEntry entry) {
            Handler handler = entry.handler();
            RequestView request = entry.request();
            @Nullable Object[] values = entry.arguments();
            for (int i = 0; i < values.length; i++) {
                Object value = values[i] instanceof HttpEntity<?> entity ? entity.getBody() : values[i];
                values[i] = isHeaders(handler.parameter(i)) ? null : value;
            }
            Object selected = handler.method().counted(values);
            if (handler.takesBody() || !handler.takesRequest() || !(request.hasForm() || request.isMultipart())) {
                return selected;
            }
            return Arrays.asList(selected, request.hasForm() ? request.wholeTarget() : request.parts());
        }

        private static boolean isHeaders(MethodParameter parameter) {
            RequestHeader header = parameter.getParameterAnnotation(RequestHeader.class);
            return parameter.getParameterType() == HttpHeaders.class
                    || (header != null
                            && (Map.class.isAssignableFrom(parameter.getParameterType())
                                    || ClientKey.HEADER.equalsIgnoreCase(
                                            header.name().isEmpty() ? header.value() : header.name())));
        }
    }
}
