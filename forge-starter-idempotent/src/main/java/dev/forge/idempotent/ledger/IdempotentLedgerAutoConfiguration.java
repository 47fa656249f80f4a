package dev.forge.idempotent.ledger;

import dev.forge.idempotent.call.Ledger;
import dev.forge.idempotent.ledger.IdempotentLedgerProperties.InitializeSchema;
import dev.forge.idempotent.support.TimeSource;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.Assert;

/** The ledger, and the check of the methods that ask for it. */
@AutoConfiguration
@EnableConfigurationProperties(IdempotentLedgerProperties.class)
final class IdempotentLedgerAutoConfiguration {

    @Bean
    LedgerCheck forgeIdempotencyLedgerCheck(ObjectProvider<Ledger> ledger) {
        return new LedgerCheck(() -> {
            try {
                Assert.notNull(
                        ledger.getIfAvailable(),
                        "the ledger needs spring-jdbc. Add spring-boot-starter-jdbc, or remove ledger = true.");
            } catch (BeanCreationException e) {
                throw e.getMostSpecificCause() instanceof IllegalArgumentException remedy ? remedy : e;
            }
        });
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.jdbc.core.JdbcTemplate")
    static final class Jdbc {

        /** Lazy, so that an application in which no method asks for it gets no table, connection or thread. */
        @Bean
        @Lazy
        JdbcLedger forgeIdempotencyLedger(
                IdempotentLedgerProperties properties, BeanFactory beans, ObjectProvider<TimeSource> time) {
            DataSource dataSource = dataSource(properties.dataSource(), beans);
            if (properties.initializeSchema() != InitializeSchema.NEVER) {
                Schema.create(dataSource, properties.initializeSchema() == InitializeSchema.EMBEDDED);
            }
            return new JdbcLedger(
                    dataSource,
                    time.getIfAvailable(() -> TimeSource.SYSTEM).clock(),
                    properties.retention(),
                    properties.purgeInterval());
        }

        @SuppressWarnings("UnusedException") // As a cause, Boot's report of a missing bean would hide the remedy.
        private static DataSource dataSource(String name, BeanFactory beans) {
            try {
                return name.isBlank() ? beans.getBean(DataSource.class) : beans.getBean(name, DataSource.class);
            } catch (NoSuchBeanDefinitionException e) {
                throw new IllegalArgumentException("the ledger needs one DataSource. Set spring.datasource.url, or name"
                        + " one of several beans in idempotent.ledger.data-source. (" + e.getMessage() + ")");
            }
        }
    }
}
