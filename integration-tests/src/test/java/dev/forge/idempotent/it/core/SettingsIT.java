package dev.forge.idempotent.it.core;

import static dev.forge.idempotent.it.core.TwoInstances.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.CallerResolver;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.ResultCodec;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.it.support.App;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

class SettingsIT {

    interface Counter {
        @Idempotent(mode = Mode.REPLAY)
        int next(String id);
    }

    static class OnlyNext implements Counter {
        final AtomicInteger runs = new AtomicInteger();

        @Override
        public int next(String id) {
            return runs.incrementAndGet();
        }
    }

    static class Counters extends OnlyNext {
        @Idempotent(mode = Mode.REPLAY, enabled = "true")
        int always(String id) {
            return runs.incrementAndGet();
        }

        @Idempotent(mode = Mode.REPLAY, enabled = "${counters.guarded:false}")
        int never(String id) {
            return runs.incrementAndGet();
        }
    }

    static class Legacy implements DisposableBean {
        void submit(String id) {}

        int query(String id) {
            return 1;
        }

        @Override
        public void destroy() {}
    }

    static class Booking {
        @Idempotent
        @Transactional
        public void book(String id) {}
    }

    @EnableTransactionManagement(order = 0)
    static class EarlyTransactions {
        @Bean
        static DataSourceTransactionManager transactionManager(Runs begun) {
            var manager = new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
            manager.addListener(new TransactionExecutionListener() {
                @Override
                public void beforeBegin(TransactionExecution transaction) {
                    begun.run();
                }
            });
            return manager;
        }
    }

    private final String id = UUID.randomUUID().toString();

    private static App.Builder inMemory(Class<?> bean) {
        return App.of(bean).property("idempotent.store", "memory");
    }

    @Test
    void annotationOutranksTheSwitchBothWays() {
        try (App app =
                App.of(Counters.class).property("idempotent.enabled", false).start()) {
            Counters counters = app.bean(Counters.class);
            assertThat(counters.next(id)).isNotEqualTo(counters.next(id));
            assertThat(counters.always(id)).isEqualTo(counters.always(id));
            IdempotentTemplate template = app.bean(IdempotentTemplate.class);
            template.execute(IdempotentOptions.named("off"), id, null, String.class, () -> "first");
            assertThat(template.execute(IdempotentOptions.named("off"), id, null, String.class, () -> "second"))
                    .isEqualTo("second");
            app.bean(GlobalSwitch.class).set(true);
            assertThat(counters.next(id)).isEqualTo(counters.next(id));
            assertThat(counters.never(id)).isNotEqualTo(counters.never(id));
        }
    }

    @Test
    void pointcutGuardsCodeWithNoAnnotation() {
        String pointcut = "execution(* *(..)) && !execution(* query(..))";
        try (App app = inMemory(Legacy.class)
                .property("idempotent.pointcut", "within(dev.forge..*) && !within(*..support..*) && " + pointcut)
                .start()) {
            Legacy legacy = app.bean(Legacy.class);
            legacy.submit(id);
            assertRefused("duplicate", () -> legacy.submit(id));
            legacy.destroy();
            legacy.destroy();
            assertThat(legacy.query(id)).isEqualTo(legacy.query(id));
        }
    }

    @Test
    void worksThroughAnInterfaceProxyAndWithoutBootsAop() {
        try (App app =
                inMemory(OnlyNext.class).property("spring.aop.auto", false).start()) {
            Counter counter = app.bean(Counter.class);
            assertThat(counter).isNotInstanceOf(OnlyNext.class);
            assertThat(counter.next(id)).isEqualTo(counter.next(id));
        }
    }

    @ParameterizedTest
    @CsvSource({"idempotent.expire, 1", "idempotent.order, 2"})
    void duplicateOpensNoTransactionUnlessAnOrderSaysSo(String property, int transactions) {
        Runs begun = new Runs();
        try (var context = LightContext.start(begun, Map.of(property, 1000), EarlyTransactions.class, Booking.class)) {
            Booking booking = context.getBean(Booking.class);
            booking.book(id);
            assertRefused("duplicate", () -> booking.book(id));
            assertThat(begun.count()).isEqualTo(transactions);
        }
    }

    @Test
    void globalUnlessFreesKeys() {
        try (App app = inMemory(Counters.class)
                .property("idempotent.unless", "#result == 1")
                .start()) {
            Counter counter = app.bean(Counter.class);
            assertThat(counter.next(id)).isOne();
            assertThat(counter.next(id)).isEqualTo(counter.next(id)).isEqualTo(2);
        }
    }

    @Test
    void applicationsResolverAndCodecAreUsed() {
        AtomicReference<String> user = new AtomicReference<>("first");
        ResultCodec negating = new ResultCodec() {
            @Override
            public byte[] encode(Object value, Type type) {
                return new byte[] {((Integer) value).byteValue()};
            }

            @Override
            public Object decode(byte[] bytes, Type type) {
                return -bytes[0];
            }
        };
        try (App app = inMemory(Counters.class)
                .bean("caller", (CallerResolver) details -> user.get())
                .bean("codec", negating)
                .start()) {
            Counter counter = app.bean(Counter.class);
            assertThat(counter.next(id)).isOne();
            assertThat(counter.next(id)).isEqualTo(-1);
            user.set("second");
            assertThat(counter.next(id)).isEqualTo(2);
        }
    }
}
