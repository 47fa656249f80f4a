package dev.forge.idempotent.it.ledger;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Servers;
import dev.forge.idempotent.it.support.TcpProxy;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;

/** Instances of one application on one database, one for each {@link Access}. */
abstract class ThreeInstances extends OnDatabase {

    final Map<Access, App> apps = new EnumMap<>(Access.class);
    final Database kind;
    TcpProxy redis;

    ThreeInstances(Database kind) {
        this.kind = kind;
    }

    @BeforeAll
    void start() {
        create(kind);
        redis = closedAtEnd(new TcpProxy(Servers.redis().port()));
        for (Access access : Access.values()) {
            App.Builder app = access.application(database, Payments.class, CountedStatements.class)
                    .properties(redis.redisProperties())
                    .property("idempotent.ledger.initialize-schema", kind == Database.H2 ? "embedded" : "always");
            apps.put(access, closedAtEnd(app.start()));
        }
    }

    Payments payments(Access access) {
        return apps.get(access).bean(Payments.class);
    }

    Payment pay(Access access) {
        return payments(access).pay(ref, 10, Step.NOTHING);
    }

    int rows() {
        return jdbc.queryForObject("select count(*) from idempotent_ledger", Integer.class);
    }
}
