package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.store.redis.link.RedisRequest;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.protocol.CommandType;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** One primary, which is at one of the configured addresses or is named by a Sentinel or a replica. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing depends on a close.
final class SinglePrimary implements Topology {

    private static final Pattern PRIMARY_OF_REPLICA = Pattern.compile("master_host:(\\S+)\\s+master_port:(\\d+)");

    /** The other Sentinels may go on naming the old primary until they have had two greetings from the first. */
    private static final long ANNOUNCEMENT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private record Announcement(String host, int port, long at) {}

    private final LettuceClient client;
    private final Primary primary;
    private final List<RedisURI> listed;
    private final RedisURI configured;
    private final boolean viaReplica;
    private final List<SentinelSubscription> sentinels;

    private volatile @Nullable Announcement announced;
    private volatile @Nullable RedisURI namedByReplica;

    SinglePrimary(LettuceClient client, List<RedisURI> listed, boolean viaReplica, Runnable nextEpoch) {
        this.client = client;
        this.listed = listed;
        this.configured = listed.get(0);
        this.viaReplica = viaReplica && configured.getHost() != null;
        this.primary = new Primary("", client, this::open, changed -> nextEpoch.run());
        this.sentinels = configured.getSentinels().stream()
                .map(sentinel -> new SentinelSubscription(
                        client.redis, sentinel, configured.getSentinelMasterId(), this::announce, this::connect))
                .toList();
    }

    @Override
    public Primary primaryOf(byte[] key) {
        return primary;
    }

    @Override
    public Collection<Primary> primaries() {
        return List.of(primary);
    }

    @Override
    public CompletableFuture<Void> connect() {
        return primary.claims.connect();
    }

    /** A new connection to the same read-only server would be of no use. */
    @Override
    public CompletableFuture<Void> relocate(RedisRequest probe) {
        if (primary.open() == null) {
            return connect();
        }
        return primary.claims.replaceIf(
                fresh -> {
                    fresh.dispatch(
                            new LettuceCommand(probe, CommandType.EVAL, primary.claims, probe::completeExceptionally));
                    return probe.orTimeout(client.connectTimeout.toNanos(), TimeUnit.NANOSECONDS);
                },
                () -> true);
    }

    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> open() {
        if (listed.size() > 1) {
            return openListed(0);
        }
        Announcement news = recentAnnouncement();
        return viaReplica ? openViaReplica() : client.open(news == null ? configured : at(news.host(), news.port()));
    }

    /** Nodes are listed where the address that a replica gives for its primary may be out of our reach. */
    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> openListed(int index) {
        RedisURI node = listed.get(index);
        return client.open(node)
                .thenCompose(this::replicationInfo)
                .thenCompose(info -> {
                    Assert.state(!PRIMARY_OF_REPLICA.matcher(info).find(), "no listed primary answers");
                    return client.open(node);
                })
                .exceptionallyCompose(failure ->
                        index + 1 < listed.size() ? openListed(index + 1) : CompletableFuture.failedFuture(failure));
    }

    /** While the replica is down, the primary that it named last still serves. */
    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> openViaReplica() {
        return client.open(configured)
                .thenCompose(this::askReplica)
                .exceptionallyCompose(failure -> {
                    RedisURI last = namedByReplica;
                    return last == null
                            ? CompletableFuture.failedFuture(failure)
                            : CompletableFuture.completedFuture(last);
                })
                .thenCompose(client::open);
    }

    /** Closes the connection afterwards. */
    private CompletableFuture<String> replicationInfo(StatefulRedisConnection<byte[], byte[]> server) {
        return server.async()
                .info("replication")
                .toCompletableFuture()
                .orTimeout(configured.getTimeout().toNanos(), TimeUnit.NANOSECONDS)
                .whenComplete((info, failure) -> server.closeAsync());
    }

    private CompletableFuture<RedisURI> askReplica(StatefulRedisConnection<byte[], byte[]> server) {
        return replicationInfo(server).thenApply(info -> {
            Matcher named = PRIMARY_OF_REPLICA.matcher(info);
            RedisURI address = named.find() ? at(named.group(1), Integer.parseInt(named.group(2))) : configured;
            namedByReplica = address;
            return address;
        });
    }

    private RedisURI at(String host, int port) {
        return LettuceClient.at(configured, host, port);
    }

    /** Each Sentinel tells of one failover, and its leader twice. */
    private void announce(String host, int port) {
        Announcement last = recentAnnouncement();
        if (last == null || last.port() != port || !last.host().equals(host)) {
            announced = new Announcement(host, port, System.nanoTime());
            primary.claims.drop();
            primary.bulk.drop();
            connect();
        }
    }

    private @Nullable Announcement recentAnnouncement() {
        Announcement last = announced;
        return last != null && System.nanoTime() - last.at() < ANNOUNCEMENT_NANOS ? last : null;
    }

    @Override
    public void watch(boolean pollIsDue) {
        if (pollIsDue) {
            sentinels.forEach(SentinelSubscription::keepUp);
        }
    }
}
