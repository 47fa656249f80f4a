package dev.forge.idempotent.it.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.test.Duplicates;
import org.junit.jupiter.api.Test;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

/** Here, because the kit's own tests run without Spring Security. */
class DuplicatesIT {

    @Test
    void duplicatesAreFiredAsTheTestsUser() {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("buyer", ""));
        try {
            Duplicates<String> calls = Duplicates.fire(
                    2,
                    () -> SecurityContextHolder.getContext().getAuthentication().getName());
            assertThat(calls.values()).containsExactly("buyer", "buyer");
        } finally {
            SecurityContextHolder.clearContext();
        }
    }
}
