package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import jakarta.annotation.PostConstruct;
import jakarta.validation.ConstraintViolationException;
import jakarta.validation.constraints.Positive;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.validation.annotation.Validated;
import org.springframework.validation.beanvalidation.MethodValidationPostProcessor;

/** The guard on the kinds of bean and beside the kinds of advice that applications have. */
class BeansIT extends TwoInstances {

    abstract static class Payments {
        @Autowired
        Runs runs;

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        String pay(String no) {
            return runs.run() + IdempotentContext.childKey("debit");
        }
    }

    @Lazy
    static class Late extends Payments {}

    @Scope("prototype")
    static class Prototype extends Payments {}

    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class Scoped extends Payments {}

    static class Circular extends Payments {
        @Autowired
        Circular self;
    }

    @Validated
    static class Checked extends Payments {
        @Idempotent(key = "#no")
        int refund(String no, @Positive int amount) {
            return runs.run();
        }
    }

    static class Background extends Payments {
        @Async
        @Idempotent(key = "#no", mode = Mode.REPLAY)
        CompletableFuture<Integer> send(String no) {
            return CompletableFuture.completedFuture(runs.run());
        }
    }

    static class Starter {
        private final Late payments;
        private final String no = UUID.randomUUID().toString();
        private String first;

        Starter(Late payments) {
            this.payments = payments;
        }

        @PostConstruct
        void start() {
            first = payments.pay(no);
        }
    }

    @EnableAsync(proxyTargetClass = true)
    static class Advice {
        @Bean
        static MethodValidationPostProcessor methodValidationPostProcessor() {
            return new MethodValidationPostProcessor();
        }
    }

    @Override
    App.Builder application() {
        return App.of(
                        Late.class,
                        Prototype.class,
                        Scoped.class,
                        Circular.class,
                        Checked.class,
                        Background.class,
                        Advice.class)
                .property("spring.main.allow-bean-definition-overriding", true)
                .property("spring.main.allow-circular-references", true);
    }

    @ParameterizedTest
    @ValueSource(classes = {Late.class, Prototype.class, Scoped.class, Circular.class, Checked.class, Background.class})
    void eachKindOfBeanIsGuardedOnce(Class<? extends Payments> kind) {
        assertThat(one.bean(kind).pay(key))
                .startsWith("1")
                .isEqualTo(two.bean(kind).pay(key));
        assertThat(runs.count()).isOne();
    }

    @Test
    void invalidCallFreesItsKey() {
        assertThatThrownBy(() -> one.bean(Checked.class).refund(key, 0))
                .isInstanceOf(ConstraintViolationException.class);
        assertThat(two.bean(Checked.class).refund(key, 5)).isOne();
    }

    @Test
    void asyncMethodIsGuardedOnItsOwnThread() {
        assertThat(one.bean(Background.class).send(key).join())
                .isEqualTo(two.bean(Background.class).send(key).join());
        assertThat(runs.count()).isOne();
    }

    @Test
    void callDuringStartUpIsGuarded() {
        try (App app = App.of(Starter.class, Late.class).bean("runs", runs).start()) {
            Starter starter = app.bean(Starter.class);
            assertThat(two.bean(Late.class).pay(starter.no)).isEqualTo(starter.first);
        }
    }
}
