package dev.forge.idempotent.it.twin;

import dev.forge.idempotent.it.twin.Trial.Place;
import io.r2dbc.h2.H2ConnectionConfiguration;
import io.r2dbc.h2.H2ConnectionFactory;
import io.r2dbc.spi.ConnectionFactory;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** The work that programs have done: rows of one H2 table, written through JDBC or R2DBC. */
final class Effects {

    private final String url = "mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    private final DataSource source = new DriverManagerDataSource("jdbc:h2:" + url, "sa", "");
    private final ConnectionFactory connections = new H2ConnectionFactory(
            H2ConnectionConfiguration.builder().url(url).username("sa").build());
    private final JdbcTemplate jdbc = new JdbcTemplate(source);
    private final DatabaseClient client = DatabaseClient.create(connections);
    private final TransactionTemplate blocking = new TransactionTemplate(new JdbcTransactionManager(source));
    private final TransactionalOperator reactive =
            TransactionalOperator.create(new R2dbcTransactionManager(connections));

    Effects() {
        jdbc.execute("create table effects(trial varchar, path varchar, name varchar)");
    }

    void add(Place place, String name) {
        jdbc.update("insert into effects values (?, ?, ?)", place.trial().id, place.path(), name);
    }

    /** Removes the effects of all the steps from this place on. */
    void undo(Place place) {
        jdbc.update("delete from effects where path like ?", place.path() + "/%");
    }

    Mono<Void> adding(Place place, String name) {
        return client.sql("insert into effects values ($1, $2, $3)")
                .bind(0, place.trial().id)
                .bind(1, place.path())
                .bind(2, name)
                .then();
    }

    String inTransaction(Supplier<String> work) {
        return blocking.execute(status -> work.get());
    }

    Mono<String> inTransaction(Mono<String> work) {
        return reactive.transactional(work);
    }

    /** Removes and returns the committed effects of a trial, by name. */
    List<String> take(Trial trial) {
        List<String> names =
                jdbc.queryForList("select name from effects where trial = ? order by name", String.class, trial.id);
        jdbc.update("delete from effects where trial = ?", trial.id);
        return names;
    }
}
