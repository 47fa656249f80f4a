package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.test.RedisServer;
import dev.forge.idempotent.test.server.ChildProcess;
import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Our own connection follows Boot's settings. */
class ConnectionIT {

    private static final String STORE_PASSWORD = "test-only";

    /** All that the store needs. */
    private static final String ACL = "shop on >secret ~idempotent:* +set +get +del +pexpire +eval +evalsha";

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void databaseIndexIsUsed(boolean withFactory) {
        try (RedisServer redis = RedisServer.start();
                Instance one = new Instance(
                        Instance.patient(withFactory).redis(redis).property("spring.data.redis.database", 3))) {
            assertGuardedIn("db3", one, redis);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void urlGivesAddressUserAndDatabase(boolean withFactory) {
        try (RedisServer redis = RedisServer.start()) {
            RedisAdmin admin = new RedisAdmin(redis);
            admin.run("ACL SETUSER " + ACL + " +select");
            String url = "redis://shop:secret@" + admin.address() + "/5";
            try (Instance one = new Instance(Instance.patient(withFactory).property("spring.data.redis.url", url))) {
                assertGuardedIn("db5", one, redis);
                assertThat(admin.run("CLIENT LIST")).contains("user=shop");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void tlsWorksWithAnAclUser(boolean withFactory, @TempDir Path folder) throws Exception {
        writeKeyAndCertificate(folder);
        int port = Machine.freePort();
        try (RedisServer redis = RedisAdmin.startProcess(
                "--tls-port", Integer.toString(port),
                "--tls-cert-file", folder.resolve("cert.pem").toString(),
                "--tls-key-file", folder.resolve("key.pem").toString(),
                "--tls-auth-clients", "no")) {
            RedisAdmin admin = new RedisAdmin(redis);
            admin.run("ACL SETUSER " + ACL);
            try (Instance one = new Instance(Instance.patient(withFactory)
                    .redis(redis)
                    .property("spring.data.redis.port", port)
                    .property("spring.data.redis.username", "shop")
                    .property("spring.data.redis.password", "secret")
                    .property("spring.data.redis.ssl.bundle", "redis")
                    .property(
                            "spring.ssl.bundle.pem.redis.truststore.certificate",
                            folder.resolve("cert.pem").toUri()))) {
                assertGuardedIn("db0", one, redis);
                assertThat(admin.run("CLIENT LIST")).contains("user=shop");
            }
        }
    }

    @Test
    void newSettingsAreTakenWhenTheFactoryStartsAgain() {
        try (RedisServer redis = RedisServer.start("--requirepass", "old");
                Instance one =
                        new Instance(Instance.patient().redis(redis).property("spring.data.redis.password", "old"))) {
            one.assertGuarded();
            LettuceConnectionFactory factory = one.app.bean(LettuceConnectionFactory.class);
            factory.stop();
            new RedisAdmin(redis, "old").run("CONFIG SET requirepass new");
            new RedisAdmin(redis, "new").run("CLIENT KILL TYPE normal");
            factory.getStandaloneConfiguration().setPassword("new");
            factory.start();

            eventually().ignoreExceptions().until(() -> one.find("none").isEmpty());
            one.assertGuarded();
        }
    }

    @Test
    void stoppedApplicationHasNoConnectionAndStartsWithItsNewSettings() {
        try (RedisServer redis = RedisServer.start();
                Instance one = new Instance(Instance.patient().redis(redis))) {
            one.assertGuarded();
            RedisAdmin admin = new RedisAdmin(redis);
            one.app.context().stop();
            eventually().until(() -> admin.run("CLIENT LIST").lines().count() == 1);

            one.app
                    .bean(LettuceConnectionFactory.class)
                    .getStandaloneConfiguration()
                    .setDatabase(4);
            one.app.context().start();
            one.assertGuarded();
            assertThat(admin.run("INFO keyspace")).contains("db4:keys=");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void replicaLeadsToItsPrimaryWhereReadFromIsSet(boolean withFactory) {
        try (RedisServer primary = RedisAdmin.startProcess();
                RedisServer replica = RedisAdmin.startProcess("--replicaof", primary.host(), "" + primary.port());
                Instance one = new Instance(Instance.patient(withFactory)
                        .redis(replica)
                        .property("spring.data.redis.lettuce.read-from", "replica-preferred"))) {
            assertGuardedIn("db0", one, primary);

            replica.stop();
            new RedisAdmin(primary).run("CLIENT KILL TYPE normal");
            assertGuardedIn("db0", one, primary);
        }
    }

    @Test
    void primaryIsFoundAnywhereInAListOfNodes() {
        try (RedisServer primary = RedisAdmin.startProcess();
                RedisServer replica = RedisAdmin.startProcess("--replicaof", primary.host(), "" + primary.port())) {
            Map<String, Object> nodes = Map.of(
                    "spring.data.redis.masterreplica.nodes",
                    new RedisAdmin(replica).address() + "," + new RedisAdmin(primary).address());
            try (Instance one = new Instance(Instance.patient(false).properties(nodes))) {
                assertGuardedIn("db0", one, primary);
            }
            replica.stop();
            try (Instance one = new Instance(Instance.patient(false).properties(nodes))) {
                assertGuardedIn("db0", one, primary);
            }
        }
    }

    private static void assertGuardedIn(String database, Instance one, RedisServer redis) {
        one.assertGuarded();
        String key = Instance.newKey();
        one.payOrFail(key);
        assertThat(one.app.bean(IdempotentTemplate.class).forget(Instance.PAY, key))
                .isTrue();
        assertThat(new RedisAdmin(redis).run("INFO keyspace"))
                .containsOnlyOnce("db")
                .contains(database + ":keys=");
        assertThat(one.outages).hasValue(0);
    }

    private static void writeKeyAndCertificate(Path folder) throws Exception {
        Path file = folder.resolve("redis.p12");
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.addAll(
                List.of("-genkeypair -alias redis -keyalg EC -dname CN=redis -ext san=ip:127.0.0.1".split(" ", -1)));
        command.addAll(List.of("-storepass", STORE_PASSWORD, "-keystore", file.toString()));
        ChildProcess.run(new ProcessBuilder(command));

        char[] password = STORE_PASSWORD.toCharArray();
        KeyStore keys = KeyStore.getInstance(file.toFile(), password);
        writePem(
                folder.resolve("key.pem"),
                "PRIVATE KEY",
                keys.getKey("redis", password).getEncoded());
        writePem(
                folder.resolve("cert.pem"),
                "CERTIFICATE",
                keys.getCertificate("redis").getEncoded());
    }

    private static void writePem(Path file, String kind, byte[] bytes) throws IOException {
        String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes);
        Files.writeString(file, "-----BEGIN " + kind + "-----\n" + text + "\n-----END " + kind + "-----\n");
    }
}
