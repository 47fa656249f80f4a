package dev.forge.idempotent.it.support;

/** The Redis clients that an application can have. */
public enum Driver {
    LETTUCE,
    JEDIS,
    REDISSON;

    public App.Builder in(App.Builder application) {
        return switch (this) {
            case LETTUCE -> application;
            case JEDIS -> application.property("spring.data.redis.client-type", "jedis");
            case REDISSON -> application.with(Feature.REDISSON);
        };
    }
}
