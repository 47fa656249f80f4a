package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.store.redis.lettuce.LettuceClient;
import dev.forge.idempotent.store.redis.lettuce.LettuceLinks;
import dev.forge.idempotent.store.redis.link.Link;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * Links to the Redis that {@code spring.data.redis.*} names, in an application with no connection factory. The starter
 * does not bring Spring Data Redis to read these properties: Boot would then move the cache to Redis, report its outages
 * as DOWN, and no longer find the repositories whose entities name no store.
 *
 * @param composeIsUnread whether Docker Compose may have started a Redis whose address no bean tells
 */
record PropertyLinks(Binder properties, ObjectProvider<SslBundles> bundles, boolean composeIsUnread)
        implements LinkSource {

    private static final String PREFIX = "spring.data.redis.";
    private static final List<String> ADDRESSES =
            List.of("host", "url", "sentinel.master", "cluster.nodes", "masterreplica.nodes");

    @Override
    public Link link(Duration timeout, Runnable nextEpoch) {
        checkAddress();
        List<String> cluster = list("cluster.nodes");
        List<String> replicas = list("masterreplica.nodes");
        if (text("sentinel.master") != null) {
            RedisURI primary = underSentinel();
            return LettuceLinks.toPrimary(
                    new LettuceClient(null, options().build(), timeout), primary, false, nextEpoch);
        }
        if (!cluster.isEmpty()) {
            List<RedisURI> seeds = cluster.stream().map(this::at).toList();
            return LettuceLinks.toCluster(new LettuceClient(null, clusterOptions(), timeout), seeds, nextEpoch);
        }
        if (!replicas.isEmpty()) {
            List<RedisURI> nodes = replicas.stream().map(this::at).toList();
            return LettuceLinks.toPrimaryAmong(new LettuceClient(null, options().build(), timeout), nodes, nextEpoch);
        }
        RedisURI server = server();
        boolean viaReplica = text("lettuce.read-from") != null;
        return LettuceLinks.toPrimary(
                new LettuceClient(null, options().build(), timeout), server, viaReplica, nextEpoch);
    }

    /** A Redis that does not answer lets calls through, so localhost must not stand in for another that was meant. */
    private void checkAddress() {
        Assert.state(
                list("sentinel.nodes").isEmpty() || text("sentinel.master") != null,
                PREFIX + "sentinel.nodes needs " + PREFIX + "sentinel.master.");
        if (ADDRESSES.stream().anyMatch(name -> !list(name).isEmpty())) {
            return;
        }
        for (String name : ADDRESSES) {
            Assert.state(!bind(name, String.class).isBound(), PREFIX + name + " is empty. Set it or remove it.");
        }
        Assert.state(
                !composeIsUnread || text("port") != null,
                "@Idempotent cannot tell where Docker Compose runs Redis. Add spring-boot-starter-data-redis, or set "
                        + PREFIX + "host if Redis runs elsewhere.");
    }

    /** As in Boot, a URL outranks the host, the port, the database and the credentials. */
    private RedisURI server() {
        String url = text("url");
        RedisURI server = url != null
                ? RedisURI.create(url)
                : withLogin(
                        RedisURI.builder()
                                .withHost(Objects.requireNonNullElse(text("host"), "localhost"))
                                .withPort(bind("port", Integer.class).orElse(RedisURI.DEFAULT_REDIS_PORT))
                                .withDatabase(bind("database", Integer.class).orElse(0)),
                        "");
        server.setSsl(server.isSsl() || usesTls());
        String name = text("client-name");
        if (name != null) {
            server.setClientName(name);
        }
        return server;
    }

    /** The single server's settings at another address. */
    private RedisURI at(String node) {
        RedisURI address = address(node).build();
        return RedisURI.builder(server())
                .withHost(address.getHost())
                .withPort(address.getPort())
                .withDatabase(list("cluster.nodes").isEmpty() ? server().getDatabase() : 0)
                .build();
    }

    private RedisURI underSentinel() {
        RedisURI primary = server();
        primary.setHost(null);
        primary.setSentinelMasterId(text("sentinel.master"));
        for (String node : list("sentinel.nodes")) {
            primary.getSentinels().add(withLogin(address(node).withSsl(primary.isSsl()), "sentinel."));
        }
        return primary;
    }

    private static RedisURI.Builder address(String node) {
        int colon = node.lastIndexOf(':');
        if (colon < 0) {
            throw new IllegalStateException("The Redis node '" + node + "' has no port. Write it as host:port.");
        }
        String host = node.substring(0, colon).replaceAll("[\\[\\]]", "");
        return RedisURI.builder().withHost(host).withPort(Integer.parseInt(node.substring(colon + 1)));
    }

    private RedisURI withLogin(RedisURI.Builder uri, String prefix) {
        String user = text(prefix + "username");
        String password = text(prefix + "password");
        if (password != null) {
            return (user == null ? uri.withPassword(password.toCharArray()) : uri.withAuthentication(user, password))
                    .build();
        }
        return uri.build();
    }

    private boolean usesTls() {
        return bind("ssl.enabled", Boolean.class).orElse(text("ssl.bundle") != null);
    }

    private ClientOptions.Builder options() {
        String name = text("ssl.bundle");
        if (name == null || !usesTls()) {
            return ClientOptions.builder();
        }
        SslBundle bundle = bundles.getObject().getBundle(name);
        SslOptions.Builder tls = SslOptions.builder()
                .keyManager(bundle.getManagers().getKeyManagerFactory())
                .trustManager(bundle.getManagers().getTrustManagerFactory());
        if (bundle.getOptions().getCiphers() != null) {
            tls.cipherSuites(bundle.getOptions().getCiphers());
        }
        if (bundle.getOptions().getEnabledProtocols() != null) {
            tls.protocols(bundle.getOptions().getEnabledProtocols());
        }
        return ClientOptions.builder().sslOptions(tls.build());
    }

    private ClusterClientOptions clusterOptions() {
        ClusterClientOptions.Builder cluster =
                ClusterClientOptions.builder(options().build());
        bind("cluster.max-redirects", Integer.class).ifBound(cluster::maxRedirects);
        return cluster.build();
    }

    private @Nullable String text(String name) {
        return bind(name, String.class)
                .map(text -> StringUtils.hasLength(text) ? text : null)
                .orElse(null);
    }

    private List<String> list(String name) {
        return properties.bind(PREFIX + name, Bindable.listOf(String.class)).orElse(List.of());
    }

    private <T> BindResult<T> bind(String name, Class<T> type) {
        return properties.bind(PREFIX + name, type);
    }
}
