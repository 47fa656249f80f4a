package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.store.redis.lettuce.LettuceLinks;
import dev.forge.idempotent.store.redis.link.BlockingLink;
import dev.forge.idempotent.store.redis.link.Link;
import io.lettuce.core.AbstractRedisClient;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Links to the Redis of an application that has Spring Data's connection factory. */
final class FactoryLinks implements LinkSource {

    private static final boolean LETTUCE = ClassUtils.isPresent("io.lettuce.core.RedisClient", null);

    private final BeanFactory beans;
    private volatile @Nullable Settings settings;

    FactoryLinks(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Link link(Duration timeout, Runnable nextEpoch) {
        Settings known = settings;
        if (known == null || known.isOutdated()) {
            known = LETTUCE && factory() instanceof LettuceConnectionFactory lettuce ? new Settings(lettuce) : null;
            settings = known;
        }
        Link own = known == null ? null : known.link(timeout, nextEpoch);
        return own == null ? new BlockingLink(factory(), nextEpoch) : own;
    }

    @Override
    public boolean isOutdated() {
        Settings known = settings;
        return known != null && known.isOutdated();
    }

    private RedisConnectionFactory factory() {
        RedisConnectionFactory factory =
                beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
        Assert.state(factory != null, "@Idempotent needs one RedisConnectionFactory. Mark one factory @Primary.");
        return factory;
    }

    /** What the factory had at its last start, which can still be read once it has stopped. */
    private static final class Settings {

        private final LettuceConnectionFactory factory;
        private final AbstractRedisClient theirs;

        Settings(LettuceConnectionFactory factory) {
            this.factory = factory;
            this.theirs = factory.getRequiredNativeClient();
        }

        /** Each start of the factory makes a new client. */
        boolean isOutdated() {
            return factory.isRunning() && factory.getNativeClient() != theirs;
        }

        /** Returns null where only the application's own connections will do. */
        @Nullable
        Link link(Duration timeout, Runnable nextEpoch) {
            return LettuceLinks.like(
                    theirs, factory.getClientConfiguration().getReadFrom().isPresent(), timeout, nextEpoch);
        }
    }
}
