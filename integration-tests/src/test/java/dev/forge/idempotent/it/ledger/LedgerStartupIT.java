package dev.forge.idempotent.it.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import com.zaxxer.hikari.HikariDataSource;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.autoconfigure.IdempotentAutoConfiguration;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Feature;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

class LedgerStartupIT {

    static class Derived {
        @Idempotent(ledger = true)
        public void pay(String ref) {}
    }

    static class Listens {
        @Idempotent(ledger = true)
        @KafkaListener(topics = "a")
        @KafkaListener(topics = "b")
        public void pay(String ref) {}
    }

    static class Promises {
        @Idempotent(key = "#ref", ledger = true)
        public CompletableFuture<String> pay(String ref) {
            return CompletableFuture.completedFuture(ref);
        }
    }

    static class Reacts {
        @Idempotent(key = "#ref", ledger = true)
        public Mono<String> pay(String ref) {
            return Mono.just(ref);
        }
    }

    static class Sound {
        @Idempotent(key = "#ref", ledger = true)
        @Transactional
        public void pay(String ref) {}

        @Transactional
        public void around(Runnable work) {
            work.run();
        }
    }

    static class OnSecond {
        @Idempotent(key = "#ref", ledger = true)
        @Transactional("secondTransactions")
        public void pay(String ref) {}
    }

    static class TwoDatabases {
        @Bean
        @Primary
        DataSource first() {
            return pool();
        }

        @Bean
        DataSource second() {
            return pool();
        }

        @Bean
        @Primary
        JdbcTransactionManager firstTransactions(DataSource first) {
            return new JdbcTransactionManager(first);
        }

        @Bean
        JdbcTransactionManager secondTransactions(Map<String, DataSource> all) {
            return new JdbcTransactionManager(all.get("second"));
        }

        private static DataSource pool() {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl((String) Database.H2.create().get("spring.datasource.url"));
            pool.setAutoCommit(false);
            return pool;
        }
    }

    static Stream<Arguments> unworkable() {
        return Stream.of(
                arguments(Derived.class, "its key can only be derived"),
                arguments(Promises.class, "work ends when it returns"),
                arguments(Reacts.class, "work ends when it returns"),
                arguments(Sound.class, "needs one DataSource"));
    }

    @ParameterizedTest
    @MethodSource("unworkable")
    void refusesWhatCannotWork(Class<?> service, String cause) {
        assertThatThrownBy(application(service)::start).hasMessageContainingAll(service.getName() + ".pay", cause);
    }

    @Test
    void listenerNeedsNoKeyButADirectCallOfItDoes() {
        try (App app = application(Listens.class).with(Feature.JDBC).start()) {
            assertThatThrownBy(() -> app.bean(Listens.class).pay("a"))
                    .isInstanceOf(IdempotentException.KeyMissing.class);
        }
    }

    @Test
    void asksForSpringJdbc() {
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            context.setClassLoader(new ClassLoader(getClass().getClassLoader()) {
                @Override
                protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                    if (name.startsWith("org.springframework.jdbc.")) {
                        throw new ClassNotFoundException(name);
                    }
                    return super.loadClass(name, resolve);
                }
            });
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("test", Map.of("idempotent.store", "memory")));
            context.register(
                    IdempotentAutoConfiguration.class,
                    ClassUtils.resolveClassName("dev.forge.idempotent.ledger.IdempotentLedgerAutoConfiguration", null));
            context.registerBean(Runnable.class, Job::new);

            assertThatThrownBy(context::refresh).hasMessageContainingAll("Job.run", "Add spring-boot-starter-jdbc");
        }
    }

    static class Job implements Runnable {
        @Override
        @Idempotent(key = "'job'", ledger = true)
        public void run() {}
    }

    @Test
    void createsNoTableUnlessAMethodAsksForTheLedger() {
        Map<String, Object> database = Database.H2.create();
        application(Object.class)
                .with(Feature.JDBC)
                .properties(database)
                .start()
                .close();

        assertThat(Database.jdbc(database).queryForList("show tables")).isEmpty();
    }

    @Test
    void refusesTidbThoughItCallsItselfMysql() throws SQLException {
        DataSource tidb = mock(DataSource.class, RETURNS_DEEP_STUBS);
        DatabaseMetaData server = tidb.getConnection().getMetaData();
        when(server.getDatabaseProductName()).thenReturn("MySQL");
        when(server.getDatabaseProductVersion()).thenReturn("8.0.11-TiDB-v8.5.0");

        assertThatThrownBy(application(Sound.class).bean("dataSource", tidb)::start)
                .hasMessageContainingAll("Sound.pay", "no SQL for TiDB");
    }

    @Test
    void createsNoTableOnAServerByDefault() {
        try (App app = application(Sound.class).database(Database.POSTGRESQL).start()) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> app.bean(Sound.class).pay("a"))
                    .withMessageContaining("classpath:dev/forge/idempotent/ledger/schema-postgresql.sql");
        }
    }

    @Test
    void refusesATransactionOnAnotherDataSourceEvenInsideOneOnItsOwn() {
        try (App app =
                application(TwoDatabases.class, Sound.class, OnSecond.class).start()) {
            Runnable onSecond = () -> app.bean(OnSecond.class).pay("a");

            assertThatIllegalStateException().isThrownBy(onSecond::run).withMessageContaining("ledger.data-source");
            assertThatIllegalStateException()
                    .isThrownBy(() -> app.bean(Sound.class).around(onSecond))
                    .withMessageContaining("ledger.data-source");
        }
    }

    @Test
    void usesTheNamedDataSource() {
        try (App app = application(TwoDatabases.class, OnSecond.class)
                .property("idempotent.ledger.data-source", "second")
                .start()) {
            app.bean(OnSecond.class).pay("a");

            String url = app.context().getBean("second", HikariDataSource.class).getJdbcUrl();
            assertThat(Database.jdbc(Map.of("spring.datasource.url", url))
                            .queryForList("select id from idempotent_ledger"))
                    .hasSize(1);
        }
    }

    private static App.Builder application(Class<?>... sources) {
        return App.of(sources)
                .property("idempotent.store", "memory")
                .property("logging.level.org.springframework", "off");
    }
}
