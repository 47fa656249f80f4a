package dev.forge.idempotent.it.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.test.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import redis.clients.jedis.Jedis;

/** Reads what the {@link Recorder} kept of a release. */
final class Golden {

    private Golden() {}

    /** What a release left, by the kind of line and then by name. */
    static Map<String, Map<String, String>> golden(String release, Feature stack) {
        Map<String, Map<String, String>> golden = new HashMap<>();
        try {
            new ClassPathResource("upgrade/" + release + "/" + stack + ".txt")
                    .getContentAsString(UTF_8)
                    .lines()
                    .map(line -> line.split(" ", 3))
                    .forEach(line -> golden.computeIfAbsent(line[0], kind -> new HashMap<>())
                            .put(line[1], line[2]));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return golden;
    }

    static void loadRows(Map<String, String> rows, long expiry, JdbcTemplate jdbc) {
        jdbc.update("delete from idempotent_ledger");
        jdbc.batchUpdate(
                "insert into idempotent_ledger values (?, ?, ?)",
                rows.entrySet().stream()
                        .map(row -> new Object[] {
                            row.getKey(), expiry, Base64.getDecoder().decode(row.getValue())
                        })
                        .toList());
    }

    static void loadRecords(Map<String, String> records, RedisServer redis) {
        try (Jedis jedis = new Jedis(redis.host(), redis.port(), 60_000)) {
            jedis.mset(records.entrySet().stream()
                    .flatMap(record -> Stream.of(
                            record.getKey().getBytes(UTF_8), Base64.getDecoder().decode(record.getValue())))
                    .toArray(byte[][]::new));
        }
    }
}
