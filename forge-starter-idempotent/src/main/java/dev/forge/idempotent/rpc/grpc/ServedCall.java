package dev.forge.idempotent.rpc.grpc;

import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.spi.Request;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An incoming gRPC call. Its metadata count as a request's headers do. */
final class ServedCall implements Request {

    static final Context.Key<ServedCall> CURRENT = Context.key("idempotent-call");

    /** A proxy can add a header whose name HTTP allows, and which gRPC refuses to look up. */
    private static final Pattern READABLE = Pattern.compile("[a-z0-9_.-]+");

    volatile boolean replayed;

    private final ServerCall<?, ?> call;
    private final Metadata metadata;
    private volatile @Nullable Map<String, List<String>> headers;

    ServedCall(ServerCall<?, ?> call, Metadata metadata) {
        this.call = call;
        this.metadata = metadata;
    }

    /** The call that this thread works for, which gRPC's context or one of Spring's executors has brought here. */
    static @Nullable ServedCall current() {
        ServedCall own = CURRENT.get();
        return own == null && CarriedCaller.currentRequest() instanceof ServedCall carried ? carried : own;
    }

    /** The method's full name, such as {@code bank.Bank/Debit}. */
    @Override
    public String target() {
        return call.getMethodDescriptor().getFullMethodName();
    }

    @Override
    public List<String> headerNames() {
        return List.copyOf(all().keySet());
    }

    @Override
    public List<String> headers(String name) {
        return all().getOrDefault(name.toLowerCase(Locale.ROOT), List.of());
    }

    @Override
    public @Nullable String address() {
        return call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR) instanceof InetSocketAddress peer
                ? peer.getHostString()
                : null;
    }

    /** Read on first use, so that a call with no guard does not pay for it. */
    private Map<String, List<String>> all() {
        Map<String, List<String>> known = headers;
        if (known == null) {
            known = new HashMap<>();
            for (String name : metadata.keys()) {
                if (READABLE.matcher(name).matches()) {
                    known.put(name, values(name));
                }
            }
            headers = known;
        }
        return known;
    }

    private List<String> values(String name) {
        List<String> values = new ArrayList<>(1);
        if (name.endsWith(Metadata.BINARY_HEADER_SUFFIX)) {
            Objects.requireNonNull(metadata.getAll(Metadata.Key.of(name, Metadata.BINARY_BYTE_MARSHALLER)))
                    .forEach(bytes -> values.add(HexFormat.of().formatHex(bytes)));
        } else {
            Objects.requireNonNull(metadata.getAll(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER)))
                    .forEach(values::add);
        }
        return values;
    }
}
