package dev.forge.idempotent.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.key.Http;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.key.KeyRule;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The digests that the released commits made of these calls. */
class ReleasedKeysTest {

    private record Sent(
            Request request,
            List<String> clientKeys,
            String token,
            Object messageId,
            String group,
            String route,
            Object verbatim)
            implements EntryPoint {

        static Sent by(Request request, String... key) {
            return new Sent(request, List.of(key), "t", null, null, null, null);
        }
    }

    private record Five(boolean hasBusinessKey, Object businessKey, boolean hasOwnFingerprint) implements KeyInputs {

        static final Five PLAIN = new Five(false, null, false);

        @Override
        public Object arguments() {
            return 5;
        }

        @Override
        public boolean hasFingerprint() {
            return true;
        }

        @Override
        public Object ownFingerprint() {
            return 5;
        }
    }

    private static final List<String> IDS = List.of("X-Tenant-Id");
    private static final List<String> CREDENTIALS = List.of("Cookie");
    private static final Hasher HASHER = new Hasher(List.of());

    private final CallerFinder today = new CallerFinder(null, () -> null, IDS, CREDENTIALS);
    private final KeyFactory keys = new KeyFactory("shop", null, HASHER, today, List.of());
    private final ReleasedCallers callers =
            new ReleasedCallers(today.resolver(), today.idHeaders(), today.credentialHeaders());

    private ReleasedKey.Inputs call(KeyRule rule, KeyInputs inputs, EntryPoint entry) {
        Operation operation = new Operation("pay", rule, Mode.AUTO, null, false, null, null, List.of(), "", false);
        return new ReleasedKey.Inputs(operation, inputs, entry, keys.of(rule, inputs, entry));
    }

    private String inVersion1(KeySource source, KeyInputs inputs, EntryPoint entry) {
        KeyRule rule = keys.rule("pay", "pay", source, Scope.AUTO, true);
        ReleasedKey key = new Version1(call(rule, inputs, entry), "shop", Hasher.literal(List.of()), callers, keys);
        Fingerprint fingerprint = key.fingerprint().orElseThrow();
        return key.digests().orElseThrow().key() + " " + fingerprint.caller() + " " + fingerprint.arguments();
    }

    private ReleasedKey inVersion2(String... clientKey) {
        KeyRule rule = keys.unnamed(keys.rule("pay", "pay", KeySource.AUTO, Scope.AUTO, true), "pay", "pay()");
        Sent entry = new Sent(new Http("a", Map.of()), List.of(clientKey), null, null, null, "POST /a", "bytes");
        return new Version2(call(rule, Five.PLAIN, entry), keys, HASHER, callers);
    }

    @Test
    void keysAndFingerprintsOfVersion1NeverChange() {
        Http user = new Http("u1", Map.of("x-tenant-id", "t1"));
        assertThat(List.of(
                        inVersion1(KeySource.AUTO, Five.PLAIN, Sent.by(user)),
                        inVersion1(KeySource.AUTO, new Five(true, "no-1", true), Sent.by(user)),
                        inVersion1(KeySource.AUTO, Five.PLAIN, Sent.by(new Http(null, Map.of("cookie", "c")), "k")),
                        inVersion1(
                                KeySource.AUTO, Five.PLAIN, new Sent(null, List.of(), null, "id", "group", null, null)),
                        inVersion1(KeySource.TOKEN, Five.PLAIN, Sent.by(user))))
                .containsExactly(
                        "h2RkB170mzMXhCYXaPKmCA null null",
                        "yY6UtVKPqE_iPLVLCet3Sg ehY2Ts5AYgKTqCNOGg26vQ BQWMr880z7EZZOIt32GoHg",
                        "0rrf6fevQkc0BjcMikzzKA bgheGJjHWYiYSZXrb4aX0g WcqjO1D4JuzbXoMIFGqipA",
                        "dJb8SE5zpTySGgxdv2YPpA null BQWMr880z7EZZOIt32GoHg",
                        "_-HSvZIm6z0S8MXhmWtvjA ehY2Ts5AYgKTqCNOGg26vQ G8AXs4z-eeUl_2OQet6dsA");
    }

    @Test
    void version1CountsEveryCookieAndOnlyListedTenants() {
        Http request = new Http(null, Map.of("cookie", "_ga=1; satoken=x", "tenantcode", "a", "x-tenant-id", "b"));
        assertThat(callers.inVersion1(null, request))
                .isEqualTo(ReleasedCaller.known(
                        Map.of("x-tenant-id", List.of("b")), Map.of("cookie", List.of("_ga=1; satoken=x"))));
    }

    @Test
    void version2HashesTheArgumentsAgainOnlyIfItsKeyCanDiffer() {
        AtomicInteger walks = new AtomicInteger();
        Hasher counting = new Hasher(List.of(type -> type != Integer.class
                ? null
                : five -> {
                    walks.incrementAndGet();
                    return five;
                }));
        KeyRule rule = keys.rule("pay", "pay", KeySource.AUTO, Scope.AUTO, true);
        ReleasedKey.Inputs plain = call(rule, Five.PLAIN, Sent.by(new Http("a", Map.of())));
        ReleasedKey.Inputs unlistedLogin = call(rule, Five.PLAIN, Sent.by(new Http(null, Map.of("x-token", "t"))));

        Digest same = new Version2(plain, keys, counting, callers)
                .digests()
                .orElseThrow()
                .key();
        assertThat(same).isEqualTo(plain.today().digest());
        assertThat(walks).hasValue(0);

        Digest other = new Version2(unlistedLogin, keys, counting, callers)
                .digests()
                .orElseThrow()
                .key();
        assertThat(other).isNotEqualTo(unlistedLogin.today().digest());
        assertThat(walks).hasValue(1);
    }

    @Test
    void keysAndFingerprintsOfVersion2NeverChange() {
        ReleasedKey.Digests derived = inVersion2().digests().orElseThrow();
        ReleasedKey client = inVersion2("k");
        assertThat(Stream.of(
                        derived.key(),
                        derived.verbatim(),
                        client.digests().orElseThrow().key(),
                        client.fingerprint().orElseThrow().verbatim()))
                .map(Digest::toString)
                .containsExactly(
                        "yi1iaBXiuHJobdbElv6DxQ",
                        "E8jJAzRajiG-PQfwREuA2w",
                        "0Pwjr74VvBwcRNVMQpa1fA",
                        "Kn5hFpqNBDqcMH-SAUdLXw");
    }
}
