package dev.forge.idempotent.it.store;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.RedisCluster;

class ClusterContractIT extends StoreContract {

    @Override
    App.Builder configure(App.Builder application) {
        RedisCluster cluster = new RedisCluster();
        servers = cluster;
        return application.properties(cluster.properties());
    }
}
