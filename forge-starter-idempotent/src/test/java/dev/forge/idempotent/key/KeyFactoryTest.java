package dev.forge.idempotent.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.forge.idempotent.CallerResolver;
import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.io.InputStream;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyFactoryTest {

    private static final EntryPoint PLAIN = new EntryPoint() {};

    private record Sent(List<String> clientKeys, String token, Object messageId, String group) implements EntryPoint {
        static Sent key(String key) {
            return new Sent(List.of(key), key, null, null);
        }
    }

    private record Plain(Object arguments) implements KeyInputs {
        @Override
        public boolean hasBusinessKey() {
            return false;
        }

        @Override
        public Object businessKey() {
            throw new AssertionError();
        }

        @Override
        public boolean hasFingerprint() {
            return true;
        }

        @Override
        public boolean hasOwnFingerprint() {
            return false;
        }

        @Override
        public Object ownFingerprint() {
            throw new AssertionError();
        }
    }

    private String basePackage;
    private CallerResolver resolver;
    private Principal threadUser;
    private KeySource source = KeySource.AUTO;
    private Scope scope = Scope.AUTO;
    private String operation = "pay";

    private KeyFactory keys(Http request) {
        CallerFinder callers = new CallerFinder(resolver, () -> threadUser, List.of("X-Tenant-Id"), List.of("Cookie"));
        return new KeyFactory("shop", basePackage, new Hasher(List.of()), callers, List.of(() -> request));
    }

    private CallKey key(Http request, KeyInputs inputs, EntryPoint origin) {
        KeyFactory keys = keys(request);
        return keys.of(keys.rule(operation, "Shop.pay", source, scope, true), inputs, origin);
    }

    private CallKey derived(Http request) {
        return key(request, new Plain(5), PLAIN);
    }

    private static void assertConflict(CallKey one, CallKey other) {
        assertThat(one.digest()).isEqualTo(other.digest());
        assertThat(one.fingerprint().matches(other.fingerprint())).isFalse();
    }

    private record Routed(String route, List<String> clientKeys, String token, Object verbatim) implements EntryPoint {}

    @Test
    void applicationsWithNoNameKeepTheirRoutesApart() {
        assertThat(Stream.of("com.shop", "com.bank").map(name -> {
                    basePackage = name;
                    KeyFactory keys = keys(Http.of("a"));
                    KeyRule rule =
                            keys.unnamed(keys.rule(operation, "Shop.pay", source, scope, true), "pay()", "pay()");
                    return keys.of(rule, new Plain(5), new Routed("POST /a", List.of("k"), null, null))
                            .digest();
                }))
                .doesNotHaveDuplicates();
    }

    @Test
    void applicationsWithNoNameKeepTheirOperationsApart() {
        Digest ofOwnMethod = keys(null).operation("com.shop.Till.pay()");
        basePackage = "com.bank";
        Digest ofBank = keys(null).operation("pay");
        basePackage = "com.shop";

        assertThat(keys(null).operation("pay")).isNotEqualTo(ofBank);
        assertThat(keys(null).operation("com.shop.Till.pay()")).isEqualTo(ofOwnMethod);
    }

    @Test
    void bodyHasAKeyForItsBytesBeforeThatOfItsValues() {
        record Parsed(Object verbatim) implements EntryPoint {}
        CallKey first = key(Http.of("a"), new Plain(5), new Parsed("bytes"));
        CallKey stamped = key(Http.of("a"), new Plain(6), new Parsed("bytes"));

        assertThat(first.digests())
                .containsExactly(stamped.verbatim(), first.digest())
                .doesNotContain(stamped.digest());
    }

    @Test
    void identicalRequestIsTheSameWhateverTheServerSupplied() {
        record Loaded(List<String> clientKeys, Object withoutState) implements EntryPoint {}
        CallKey first = key(Http.of("a"), new Plain(5), new Loaded(List.of(), "form"));
        CallKey changed = key(Http.of("a"), new Plain(6), new Loaded(List.of(), "form"));
        CallKey keyed = key(Http.of("a"), new Plain(5), new Loaded(List.of("k"), "form"));

        assertThat(first.digests())
                .containsExactly(changed.digests().get(0), derived(Http.of("a")).digest());
        assertThat(keyed.digests()).containsExactly(keyed.digest());
        assertThat(keyed.fingerprint()
                        .matches(key(Http.of("a"), new Plain(6), new Loaded(List.of("k"), "form"))
                                .fingerprint()))
                .isTrue();
    }

    @Test
    void keysOfAHandlerBelongToItsRouteUnlessItHasAName() {
        KeyFactory keys = keys(Http.of("a"));
        for (List<String> sent : List.of(List.<String>of(), List.of("k"))) {
            Routed entry = new Routed("POST /a", sent, null, null);
            KeyRule pay = keys.rule("pay", "pay", source, scope, true);
            KeyRule renamed = keys.rule("charge", "charge", source, scope, true);
            Digest key = keys.of(pay.unnamed("pay", pay.operation()), new Plain(5), entry)
                    .digest();
            assertThat(keys.of(renamed.unnamed("charge", renamed.operation()), new Plain(5), entry)
                            .digest())
                    .isEqualTo(key);
            assertThat(keys.of(pay, new Plain(5), entry).digest()).isNotEqualTo(key);
        }
    }

    @Test
    void signatureThatIsShownNamesTheKeysOfItsMethod() {
        KeyFactory keys = keys(null);
        KeyRule rule = keys.unnamed(keys.rule("pay(Channel)", "pay", source, scope, true), "pay(Channel)", "pay()");
        assertThat(keys.ruleByName("pay(Channel)", "pay", scope).operation())
                .isEqualTo(rule.operation())
                .isEqualTo(keys.ruleByName("pay()", "pay", scope).operation());
    }

    @Test
    void equalBytesMatchWhateverWasMadeOfThem() {
        for (KeySource from : KeySource.values()) {
            source = from;
            List<String> sent = from == KeySource.HEADER ? List.of("k") : List.of();
            CallKey first = key(Http.of("a"), new Plain(5), new Routed("r", sent, "t", "bytes"));
            CallKey filledIn = key(Http.of("a"), new Plain(6), new Routed("r", sent, "t", "bytes"));
            CallKey other = key(Http.of("a"), new Plain(6), new Routed("r", sent, "t", "other"));
            assertThat(first.fingerprint().matches(filledIn.fingerprint())).isTrue();
            assertThat(first.fingerprint().matches(other.fingerprint())).isFalse();
            assertThat(first.verbatim() != null).isEqualTo(from == KeySource.AUTO);
        }
    }

    @Test
    void keysNeverChange() {
        KeyFactory keys = keys(Http.of("a"));
        KeyRule rule = keys.rule("pay", "pay", source, scope, true).unnamed("pay()", keys.operation("pay()"));
        CallKey derived = keys.of(rule, new Plain(5), new Routed("POST /a", List.of(), null, "bytes"));
        CallKey client = keys.of(rule, new Plain(5), new Routed("POST /a", List.of("k"), null, "bytes"));
        assertThat(Stream.of(
                                derived.digest(),
                                derived.verbatim(),
                                client.digest(),
                                client.fingerprint().verbatim(),
                                keys.ofParent(List.of(keys.ofParent("p"), client.digest())))
                        .map(Digest::toString)
                        .collect(Collectors.joining(" ")))
                .isEqualTo(
                        "yi1iaBXiuHJobdbElv6DxQ E8jJAzRajiG-PQfwREuA2w 0Pwjr74VvBwcRNVMQpa1fA Kn5hFpqNBDqcMH-SAUdLXw GzAV7VhpxwdLlKklW5Kstw");
    }

    @Test
    void derivedKeyHoldsCallerTargetAndArguments() {
        assertThat(Stream.of(
                        derived(null),
                        derived(Http.of("a")),
                        derived(Http.of("b")),
                        derived(Http.of("a", "x-tenant-id", "1")),
                        derived(Http.of(null, "x-tenant-id", "1")),
                        derived(Http.of(null, "cookie", "1")),
                        derived(Http.of(null, "cookie", "2")),
                        derived(Http.of(null)),
                        derived(new Http(null, Map.of(), "10.0.0.2", "POST /a")),
                        derived(new Http("a", Map.of(), "10.0.0.1", "POST /b")),
                        key(null, new Plain(6), PLAIN)))
                .map(CallKey::digest)
                .doesNotHaveDuplicates();
        assertThat(derived(Http.of("a", "cookie", "changed")).digest())
                .isEqualTo(derived(Http.of("a")).digest());
    }

    @Test
    void messageWithNoIdSharesItsKeyWithNoOther() {
        record Bare(Object delivery) implements EntryPoint {}
        CallKey first = key(null, new Plain(5), new Bare(1));
        assertThat(first.kind()).isEqualTo(KeyKind.NONE);
        assertThat(first.digest())
                .isNotEqualTo(key(null, new Plain(5), new Bare(2)).digest());

        KeyFactory keys = keys(null);
        assertThat(keys.of(keys.rule("lock", "lock", source, scope, false), new Plain(5), new Bare(1))
                        .kind())
                .isEqualTo(KeyKind.DERIVED);
    }

    @Test
    void idThatTheBrokerAssignedKeepsItsKeyAndHasNoFingerprint() {
        record Assigned(Object messageId, String group, boolean isMessageIdUnique) implements EntryPoint {}
        CallKey key = key(null, new Plain(5), new Assigned("id", "group", true));
        assertThat(key.digest()).hasToString("dJb8SE5zpTySGgxdv2YPpA");
        assertThat(key.fingerprint()).isEqualTo(Fingerprint.NONE);
    }

    @Test
    void idThatTheBrokerAssignedIsComparedByWhatItDelivered() {
        record Assigned(Object messageId, boolean isMessageIdUnique, Object verbatim) implements EntryPoint {}
        CallKey first = key(null, new Plain(5), new Assigned("id", true, "5"));
        assertThat(key(null, new Plain("5"), new Assigned("id", true, "5"))).isEqualTo(first);
        assertConflict(first, key(null, new Plain(5), new Assigned("id", true, "05")));
    }

    @Test
    void tombstoneIsKnownByItsIdIfItHasNoBusinessKey() {
        record Tombstone(Object messageId, boolean isTombstone) implements EntryPoint {}
        Tombstone tombstone = new Tombstone("id", true);
        assertThat(key(null, new KeyInputs.Given(null, null), tombstone).kind()).isEqualTo(KeyKind.MESSAGE);
        assertThat(catchThrowable(() -> key(null, new KeyInputs.Given(null, null), new Tombstone("id", false))))
                .isInstanceOf(IdempotentException.KeyMissing.class);
        assertThat(key(null, new KeyInputs.Given("no-1", null), tombstone).kind())
                .isEqualTo(KeyKind.BUSINESS);
    }

    @Test
    void typeThatCannotBeHashedIsAFaultOfTheSetUpAndDepthIsNot() {
        Object deep = Stream.<Object>iterate(5, List::of).skip(300).findFirst().orElseThrow();
        assertThat(SetUpFault.is(catchThrowable(() -> key(null, new Plain(new Thread()), PLAIN))))
                .isTrue();
        assertThat(SetUpFault.is(catchThrowable(() -> key(null, new Plain(deep), PLAIN))))
                .isFalse();
    }

    @Test
    void tokenMayAlsoHaveBeenIssuedToFormerHolders() {
        assertThat(new CallKey.PresentedToken("t", List.of("ann")).alsoOf(List.of("then")))
                .isEqualTo(new CallKey.PresentedToken("t", List.of("ann", "then")));
    }

    @Test
    void runKnowsAStepByItsUserAndArgumentsAlone() {
        CallKey first = derived(Http.of(null, "cookie", "sid=1"));
        assertThat(derived(new Http(null, Map.of("cookie", "sid=2"), "10.0.0.2", "POST /b"))
                        .inRun())
                .isEqualTo(first.inRun());
        assertThat(derived(Http.of("a")).inRun()).isNotEqualTo(first.inRun());
        assertThat(derived(null).inRun()).isEqualTo(derived(null).digest());
    }

    @Test
    void stepHasOneKeyInPlaceOfItsDerivedOnes() {
        CallKey key = key(Http.of("a"), new Plain(5), new Routed("r", List.of(), null, "bytes"));
        assertThat(key.withCaller(Caller.NOBODY))
                .extracting(CallKey::digest, CallKey::caller)
                .containsExactly(key.digest(), Caller.NOBODY);
        CallKey step = key.withDigest(new Digest(1, 2));
        assertThat(step.digest()).isEqualTo(new Digest(1, 2));
        assertThat(step.verbatim()).isNull();
    }

    @Test
    void callerKnownByAddressAloneIsNeverReplayed() {
        assertThat(derived(Http.of(null, "cookie", " ")).replayable()).isFalse();
        assertThat(derived(Http.of(null, "cookie", "1")).replayable()).isTrue();
    }

    @Test
    void businessKeyOfAnotherCallerConflictsAlsoWithNoFingerprint() {
        KeyInputs none = new KeyInputs.Given("7", null);
        CallKey first = key(Http.of("a"), none, PLAIN);
        assertConflict(first, key(Http.of("b"), none, PLAIN));
        assertConflict(first, key(Http.of(null), none, PLAIN));
        assertThat(first.fingerprint().matches(key(null, none, PLAIN).fingerprint()))
                .isTrue();
        scope = Scope.CALLER;
        assertThat(key(Http.of("a"), none, PLAIN).digest())
                .isNotEqualTo(key(Http.of("b"), none, PLAIN).digest());
        scope = Scope.SHARED;
        assertThat(key(Http.of("a"), none, PLAIN))
                .usingRecursiveComparison()
                .ignoringFields("request")
                .isEqualTo(key(Http.of("b"), none, PLAIN));
    }

    @Test
    void clientKeyWithAChangedCredentialOrTargetConflicts() {
        CallKey first = key(Http.of(null, "cookie", "1"), new Plain(5), Sent.key("k"));
        assertConflict(first, key(Http.of(null, "cookie", "2"), new Plain(5), Sent.key("\"k\"")));
        assertConflict(first, key(new Http(null, Map.of("cookie", "1"), "", "PUT /a"), new Plain(5), Sent.key("k")));
    }

    @Test
    void headerThatLooksLikeALoginMakesAConflictOrAnotherDerivedKey() {
        CallKey first = key(Http.of(null, "accesstoken", "1"), new Plain(5), Sent.key("k"));
        assertConflict(first, key(Http.of(null, "accesstoken", "2"), new Plain(5), Sent.key("k")));
        assertThat(derived(Http.of(null, "accesstoken", "1")).digest())
                .isNotEqualTo(derived(Http.of(null, "accesstoken", "2")).digest());
    }

    @Test
    void requestThatListsNoHeadersIsAnonymous() {
        Request bare = () -> "POST /a";
        EntryPoint origin = new EntryPoint() {
            @Override
            public Request request() {
                return bare;
            }
        };
        assertThat(key(null, new Plain(5), origin).replayable()).isFalse();
    }

    @Test
    void tokenHasOneKeyInAllOperationsAndWhereverItTravels() {
        source = KeySource.TOKEN;
        CallKey first = key(Http.of("a"), new Plain(5), Sent.key("t"));
        assertThat(first.token().holders()).containsExactly(keys(Http.of("a")).holder(null));
        assertThat(keys(null).identity(Http.of("a"))).isEqualTo("a");
        assertThat(key(Http.of("a"), new KeyInputs.Given(" t\n", 5), PLAIN).digest())
                .isEqualTo(first.digest());
        operation = "refund";
        assertConflict(first, key(Http.of("a"), new Plain(5), Sent.key("t")));
    }

    @Test
    void visitorWithOnlyCookiesHoldsTokensAsAnyVisitorDoes() {
        assertThat(keys(null).holder(Http.of(null, "cookie", "1")))
                .isEqualTo(keys(null).holder(Http.of(null)));
        CallerFinder byToken = new CallerFinder(null, () -> null, List.of(), List.of("token"));
        Http member = Http.of(null, "token", "1");
        assertThat(byToken.holders(byToken.of(member), member)).hasSize(2);
    }

    @Test
    void requiredKeyOrTokenIsMissing() {
        source = KeySource.HEADER;
        Refused.with(ErrorCode.KEY_MISSING, () -> derived(null)).hasMessageContaining("Idempotency-Key");
        source = KeySource.TOKEN;
        Refused.with(ErrorCode.KEY_MISSING, () -> derived(null)).hasMessageContaining("X-Idempotent-Token");
        Refused.with(ErrorCode.KEY_MISSING, () -> key(null, new KeyInputs.Given(null, 5), PLAIN));
    }

    @Test
    void argumentThatCannotBeHashedNamesTheMethod() {
        Refused.with(ErrorCode.KEY_INVALID, () -> key(null, new Plain(InputStream.nullInputStream()), PLAIN))
                .hasMessageContaining("Shop.pay");
    }

    @Test
    void resolverOutranksTheThreadsUserWhoOutranksTheRequests() {
        threadUser = () -> "thread";
        assertThat(keys(Http.of("request")).identity(null)).isEqualTo("thread");
        resolver = details ->
                details.principal().getName() + details.headers("h") + details.attribute("h") + details.address();
        assertThat(keys(Http.of("request", "h", "1")).identity(null)).isEqualTo("thread[1]110.0.0.1");
        resolver = details -> null;
        assertThat(keys(null).identity(null)).isEqualTo("thread");
    }
}
