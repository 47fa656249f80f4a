package dev.forge.idempotent.it.ledger;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import java.util.Map;
import java.util.stream.Stream;

/** The ways in which an application reaches its database. */
enum Access {
    JDBC(Feature.JDBC, Book.Jdbc.class),
    MYBATIS(Feature.MYBATIS, Book.MyBatis.class),
    JPA(Feature.JPA, Book.Jpa.class);

    private final Feature feature;
    private final Class<? extends Book> book;

    Access(Feature feature, Class<? extends Book> book) {
        this.feature = feature;
        this.book = book;
    }

    App.Builder application(Map<String, Object> database, Class<?>... sources) {
        return App.of(Stream.concat(Stream.of(book), Stream.of(sources)).toArray(Class<?>[]::new))
                .with(feature)
                .properties(database)
                .property("spring.jpa.hibernate.ddl-auto", "none")
                .property("spring.datasource.hikari.minimum-idle", 1)
                .property("logging.level.com.zaxxer", "off")
                .property("logging.level.org.springframework", "off")
                .property("idempotent.redis.timeout", "10s");
    }
}
