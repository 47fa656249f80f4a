package dev.forge.idempotent.it.store;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.RedisSentinel;
import org.junit.jupiter.api.AfterAll;

class SentinelContractIT extends StoreContract {

    private RedisSentinel sentinel;

    @Override
    App.Builder configure(App.Builder application) {
        sentinel = new RedisSentinel();
        return application.properties(sentinel.properties());
    }

    @AfterAll
    @Override
    void stop() {
        super.stop();
        if (sentinel != null) {
            sentinel.close();
        }
    }
}
