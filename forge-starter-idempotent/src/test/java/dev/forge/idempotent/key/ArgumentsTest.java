package dev.forge.idempotent.key;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentIgnore;
import java.io.Writer;
import java.security.Principal;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.security.core.Authentication;
import org.springframework.util.ClassUtils;
import org.springframework.validation.BindingResult;
import org.springframework.validation.support.BindingAwareModelMap;

class ArgumentsTest {

    record Payee(String getName) implements Principal {}

    interface Api {
        void inherited(String no, @IdempotentIgnore long sentAt);
    }

    public static class Handlers implements Api {
        public void framework(String no, Authentication user, BindingResult errors, Writer out) {}

        public void data(Payee payee, Map<String, Object> model) {}

        @Override
        public void inherited(String no, long sentAt) {}
    }

    private static Object select(String method, Object... arguments) {
        return new Arguments(ClassUtils.getMethod(Handlers.class, method, (Class<?>[]) null)).select(arguments);
    }

    @Test
    void frameworkAndIgnoredParametersDoNotCount() {
        assertThat(select("framework", "7", 1, 2, 3)).isEqualTo("7");
        assertThat(select("inherited", "7", 1L)).isEqualTo("7");
    }

    @Test
    void knowsWhetherAnyCounts() {
        assertThat(new Arguments(ClassUtils.getMethod(Object.class, "toString")).isEmpty())
                .isTrue();
        assertThat(new Arguments(ClassUtils.getMethod(Object.class, "equals", Object.class)).isEmpty())
                .isFalse();
    }

    @Test
    void applicationsOwnPrincipalCountsAndTheModelDoesNot() {
        Payee payee = new Payee("shop");
        assertThat(select("data", payee, new BindingAwareModelMap())).isEqualTo(Arrays.asList(payee, null));
    }
}
