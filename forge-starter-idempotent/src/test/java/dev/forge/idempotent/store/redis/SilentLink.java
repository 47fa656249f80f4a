package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.store.redis.link.Link;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** A link to one server that never answers. */
class SilentLink implements Link {

    @Override
    public CompletableFuture<Void> connect() {
        return new CompletableFuture<>();
    }

    @Override
    public void watch() {}

    @Override
    public void send(RedisRequest request) {}

    @Override
    public Link bulk() {
        return this;
    }

    @Override
    public boolean sendsSet() {
        return true;
    }

    @Override
    public String shardOf(byte[] key) {
        return "";
    }

    @Override
    public void readInfo(BiConsumer<String, String> reader) {}

    @Override
    public CompletableFuture<Boolean> isSteady() {
        return new CompletableFuture<>();
    }

    @Override
    public void close() {}
}
