package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.when;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.autoconfigure.IdempotentAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.context.ApplicationContext;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

@DirtiesContext
@SpringJUnitConfig({MockedBeanIT.Payments.class, IdempotentAutoConfiguration.class})
@TestPropertySource(properties = "idempotent.store=memory")
class MockedBeanIT {

    static class Payments {
        @Idempotent
        String pay(String no) {
            return "real";
        }
    }

    @MockitoBean
    Payments payments;

    @Test
    void mockOfAGuardedBeanNeedsNoProxy(ApplicationContext context) {
        when(payments.pay("1")).thenReturn("mocked");
        assertThat(context.getBean(Payments.class).pay("1")).isEqualTo("mocked");
    }
}
