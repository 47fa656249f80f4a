package dev.forge.idempotent.call.envelope;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class FailureEnvelopeTest {

    record Result(Integer code, String message) {}

    record Country(int code, String name) {}

    public static class Fields {
        public long code = 404;
        public String msg;
    }

    public static class Builder {
        private boolean success;

        public Builder success() {
            success = true;
            return this;
        }
    }

    static class Broken {
        public boolean isSuccess() {
            throw new IllegalStateException();
        }
    }

    interface Checked {
        @JsonIgnore
        boolean isSuccess();
    }

    static class Inherited implements Checked {
        @Override
        public boolean isSuccess() {
            return false;
        }
    }

    record Ignored(@JsonIgnore boolean success) {}

    @JsonIgnoreProperties("success")
    record Listed(boolean success) {}

    record Renamed(@JsonProperty("paid") boolean success) {}

    record WriteOnly(
            @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
            boolean success) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Shown(
            @JsonProperty("success") @JsonInclude boolean success, String errorCode, long timestamp, Object data) {}

    record Computed(int code, String msg) {
        @JsonIgnore
        public boolean isSuccess() {
            return code == 0;
        }
    }

    record Ticket(long id, int code, String message) {}

    @Test
    void whatItsClientCannotSeeSaysNothing() {
        assertThat(List.of(
                        new Inherited(),
                        new Ignored(false),
                        new Listed(false),
                        new Renamed(false),
                        new WriteOnly(false),
                        new Computed(1001, "no")))
                .noneMatch(FailureEnvelope::isFailure);
        assertThat(List.of(new Shown(false, "E1", 5, null), new Computed(500, "no")))
                .allMatch(FailureEnvelope::isFailure);
    }

    @Test
    void valueWithAResultHasSucceeded() {
        assertThat(List.of(
                        new Ticket(7, 503, "The printer is down"),
                        new Shown(false, "E1", 5, List.of("first")),
                        Map.of("success", false, "imported", 98),
                        Map.of("success", false, "status", "PENDING"),
                        Map.of("success", false, "code", 202)))
                .noneMatch(FailureEnvelope::isFailure);
        assertThat(List.of(
                        new Ticket(0, 503, "no"),
                        new Shown(false, "E1", 5, Map.of()),
                        Map.of("success", false, "imported", 0)))
                .allMatch(FailureEnvelope::isFailure);
    }

    @Test
    void valueThatSaysSoHasFailed() {
        assertThat(List.of(
                        new Result(400, null),
                        new Result(599, "no"),
                        new Fields(),
                        Map.of("success", false),
                        Map.of("code", 500L, "msg", "")))
                .allMatch(FailureEnvelope::isFailure);
    }

    @Test
    void anyDoubtIsASuccess() {
        assertThat(Arrays.asList(
                        null,
                        "failed",
                        new Result(399, "no"),
                        new Result(600, "no"),
                        new Result(null, "no"),
                        new Country(404, "Kenya"),
                        new Broken(),
                        Map.of("code", "500", "msg", "a product's code"),
                        Map.of("success", true, "code", 500, "msg", "saved"),
                        new TreeMap<>(Map.of(1, 2))))
                .noneMatch(FailureEnvelope::isFailure);
    }

    @Test
    void buildersMethodIsNoGetter() {
        Builder builder = new Builder();
        FailureEnvelope.isFailure(builder);
        assertThat(builder.success).isFalse();
    }
}
