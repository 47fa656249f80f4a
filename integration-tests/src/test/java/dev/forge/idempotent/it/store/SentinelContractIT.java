package dev.forge.idempotent.it.store;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.RedisSentinel;

class SentinelContractIT extends StoreContract {

    @Override
    App.Builder configure(App.Builder application) {
        RedisSentinel sentinel = new RedisSentinel();
        servers = sentinel;
        return application.properties(sentinel.properties());
    }
}
