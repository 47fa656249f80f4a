package dev.forge.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.codec.BinaryResultCodec;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveRedisTemplate;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.serializer.RedisSerializationContext;
import org.springframework.data.redis.serializer.RedisSerializer;
import reactor.core.publisher.Mono;

/**
 * The baseline: one script claims and one completes, through {@code RedisTemplate} on Boot's shared connection. It has
 * our hash, record and scripts. It is called directly, and pays for no proxy, SpEL, lease renewal or deadline.
 */
final class TwoScripts {

    private static final RedisScript<byte[]> CLAIM = script("claim");
    private static final RedisScript<byte[]> COMPLETE = script("complete");
    private static final byte[] LEASE = "15000".getBytes(UTF_8);
    private static final byte[] EXPIRE = "600000".getBytes(UTF_8);

    private final Hasher hasher = new Hasher(List.of());
    private final BinaryResultCodec codec = new BinaryResultCodec(2 << 20);
    private final RedisTemplate<byte[], byte[]> redis = new RedisTemplate<>();
    private final ReactiveRedisTemplate<byte[], byte[]> reactive;
    private final Executions executions;

    TwoScripts(LettuceConnectionFactory factory, Executions executions) {
        this.executions = executions;
        redis.setConnectionFactory(factory);
        redis.setDefaultSerializer(RedisSerializer.byteArray());
        redis.afterPropertiesSet();
        reactive = new ReactiveRedisTemplate<>(factory, RedisSerializationContext.byteArray());
    }

    Receipt pay(Order order) {
        return guard(order.no(), order, Receipt.class, () -> executions.run(order));
    }

    String echo(String text) {
        return guard(text, text, String.class, () -> {
            executions.count();
            return text;
        });
    }

    /** A work that gives null stores no result. */
    <T> T guard(String no, Object arguments, Class<T> type, Supplier<T> work) {
        List<byte[]> key = key(no);
        StoredRecord running = running(arguments);
        byte[] found = redis.execute(CLAIM, key, running.encode(), LEASE);
        if (found != null) {
            return replay(found, running, type);
        }
        T value = work.get();
        redis.execute(COMPLETE, key, finished(running, value, type), EXPIRE);
        return value;
    }

    Mono<Receipt> mono(Order order) {
        List<byte[]> key = key(order.no());
        StoredRecord running = running(order);
        return reactive.execute(CLAIM, key, List.of(running.encode(), LEASE))
                .singleOrEmpty()
                .map(found -> replay(found, running, Receipt.class))
                .switchIfEmpty(Mono.defer(() -> {
                    Receipt receipt = executions.run(order);
                    return reactive.execute(COMPLETE, key, List.of(finished(running, receipt, Receipt.class), EXPIRE))
                            .then(Mono.just(receipt));
                }));
    }

    private List<byte[]> key(String no) {
        return List.of(("idempotent:bench:" + hasher.digest("pay", no)).getBytes(UTF_8));
    }

    private StoredRecord running(Object arguments) {
        return StoredRecord.running(
                StoredRecord.owner(ThreadLocalRandom.current().nextLong()),
                new Fingerprint(null, hasher.digest(arguments)));
    }

    private byte[] finished(StoredRecord running, Object value, Class<?> type) {
        Result result = type == Boolean.class ? Result.NONE : new Result(Result.Kind.VALUE, codec.encode(value, type));
        return new StoredRecord(KeyState.DONE, running.owner(), running.fingerprint(), null, result).encode();
    }

    private <T> T replay(byte[] found, StoredRecord running, Class<T> type) {
        StoredRecord record = StoredRecord.decode(found);
        if (record.isRunning() || !record.fingerprint().matches(running.fingerprint())) {
            throw new IllegalStateException("The key is busy or in conflict");
        }
        return type.cast(Objects.requireNonNull(codec.decode(record.result().bytes(), type)));
    }

    private static RedisScript<byte[]> script(String name) {
        // A script read from a resource checks its file's date on every call.
        String source = RedisScript.of(new ClassPathResource("dev/forge/idempotent/store/redis/" + name + ".lua"))
                .getScriptAsString();
        return RedisScript.of(source, byte[].class);
    }
}
