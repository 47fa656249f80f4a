package dev.forge.idempotent.it.store;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.RedisCluster;
import org.junit.jupiter.api.AfterAll;

class ClusterContractIT extends StoreContract {

    private RedisCluster cluster;

    @Override
    App.Builder configure(App.Builder application) {
        cluster = new RedisCluster();
        return application.properties(cluster.properties());
    }

    @AfterAll
    @Override
    void stop() {
        super.stop();
        if (cluster != null) {
            cluster.close();
        }
    }
}
