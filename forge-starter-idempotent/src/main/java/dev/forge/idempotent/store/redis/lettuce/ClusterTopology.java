package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.store.redis.link.ErrorReply;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.support.Futures;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which primary of a Cluster has which slot.
 *
 * <p>Lettuce's own Cluster client will not do here. It follows a redirect and opens connections to nodes unasked, so a claim
 * would reach a promoted replica before we know of it. And it waits for every node when it reads the topology, a frozen one
 * too, so an instance would learn of a failover after the others had stopped waiting for its records.
 */
@SuppressWarnings("FutureReturnValueIgnored") // What fails is tried again at a later watch.
final class ClusterTopology implements Topology {

    /** The host is empty where it is that of the node which answers. */
    private static final Pattern REDIRECT = Pattern.compile("(MOVED|ASK) (\\d+) (\\S*):(\\d+)");

    /** How many nodes are asked at once when no primary answers. */
    private static final int MAX_CANDIDATES = 8;

    private record Address(String host, int port) {

        @Override
        public String toString() {
            return host + ":" + port;
        }
    }

    /** What one node knows of the Cluster. */
    private record View(Address source, Collection<RedisClusterNode> nodes) {

        /** A node that has met no other does not know its own address. */
        Address addressOf(RedisClusterNode node) {
            RedisURI uri = node.getUri();
            return uri == null ? source : new Address(uri.getHost(), uri.getPort());
        }
    }

    private final LettuceClient client;
    private final List<RedisURI> seeds;
    private final Runnable nextEpoch;
    private final Map<Address, Primary> primaries = new ConcurrentHashMap<>();

    private volatile Primary @Nullable [] slots;
    private volatile List<Address> members = List.of();
    private volatile boolean redirected;
    private volatile CompletableFuture<Void> refresh = CompletableFuture.completedFuture(null);

    /** The node with the highest config epoch so far. A view in which that is lower is out of date. */
    private @Nullable RedisClusterNode newest;

    private boolean restedLastTime;

    ClusterTopology(LettuceClient client, List<RedisURI> seeds, Runnable nextEpoch) {
        this.client = client;
        this.seeds = seeds;
        this.nextEpoch = nextEpoch;
    }

    @Override
    public @Nullable Primary primaryOf(byte[] key) {
        Primary[] known = slots;
        return known == null ? null : known[SlotHash.getSlot(key)];
    }

    @Override
    public Collection<Primary> primaries() {
        return primaries.values();
    }

    /** A dead shard is no reason to fail. */
    @Override
    public CompletableFuture<Void> connect() {
        return refresh()
                .thenCompose(refreshed -> Futures.all(primaries().stream()
                                .filter(primary -> primary.open() == null)
                                .map(primary -> primary.claims.connect()))
                        .handle((connected, failure) -> null));
    }

    @Override
    public CompletableFuture<Void> relocate(RedisRequest probe) {
        return refresh();
    }

    @Override
    public @Nullable Primary follow(ErrorReply reply, Primary from) {
        Matcher redirect = REDIRECT.matcher(String.valueOf(reply.getMessage()));
        if (!redirect.matches()) {
            return null;
        }
        String host =
                redirect.group(3).isEmpty() ? from.name.substring(0, from.name.lastIndexOf(':')) : redirect.group(3);
        synchronized (this) {
            Primary target = primaryAt(new Address(host, Integer.parseInt(redirect.group(4))));
            if (redirect.group(1).equals("MOVED")) {
                Objects.requireNonNull(slots)[Integer.parseInt(redirect.group(2))] = target;
                redirected = true;
            }
            return target;
        }
    }

    /** A failover begins with a primary that does not answer, so the others are asked while any is in doubt. */
    @Override
    public void watch(boolean pollIsDue) {
        boolean inDoubt = primaries().stream()
                .anyMatch(primary -> primary.isInDoubt() || (pollIsDue && !primary.replication.canBeRead()));
        boolean asks = restedLastTime && (redirected || inDoubt || slots == null);
        restedLastTime = !asks;
        if (asks) {
            redirected = false;
            connect();
        }
    }

    private synchronized CompletableFuture<Void> refresh() {
        if (refresh.isDone()) {
            refresh = Futures.NOW
                    .thenComposeAsync(go -> askAnyNode(), client.io.resources.eventExecutorGroup())
                    .thenAccept(this::adopt);
        }
        return refresh;
    }

    private CompletableFuture<View> askAnyNode() {
        List<Map.Entry<Address, Primary>> sound = primaries.entrySet().stream()
                .filter(entry -> !entry.getValue().isInDoubt())
                .toList();
        if (!sound.isEmpty()) {
            var chosen = sound.get(ThreadLocalRandom.current().nextInt(sound.size()));
            return ask(
                    chosen.getKey(),
                    Objects.requireNonNull(chosen.getValue().claims.connection()));
        }
        List<Address> candidates = new ArrayList<>(Stream.concat(
                        seeds.stream().map(seed -> new Address(seed.getHost(), seed.getPort())), members.stream())
                .distinct()
                .toList());
        Collections.shuffle(candidates);
        CompletableFuture<View> first = new CompletableFuture<>();
        Futures.all(candidates.stream()
                        .limit(Math.max(MAX_CANDIDATES, seeds.size()))
                        .map(address -> open(address)
                                .thenCompose(connection -> ask(address, connection)
                                        .whenComplete((view, failure) -> connection.closeAsync()))
                                .thenAccept(first::complete)))
                .exceptionally(failure -> {
                    first.completeExceptionally(failure);
                    return null;
                });
        return first;
    }

    private CompletableFuture<View> ask(Address address, StatefulRedisConnection<byte[], byte[]> connection) {
        return connection
                .async()
                .clusterNodes()
                .toCompletableFuture()
                .thenApplyAsync(
                        text -> {
                            View view = new View(address, ClusterPartitionParser.parse(text));
                            if (view.nodes().stream()
                                    .allMatch(node -> node.getSlots().isEmpty())) {
                                throw new IllegalStateException("no node of the Cluster has any slots");
                            }
                            return view;
                        },
                        client.io.resources.eventExecutorGroup())
                .orTimeout(client.connectTimeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    private void adopt(View view) {
        List<Primary> former = new ArrayList<>();
        synchronized (this) {
            if (isOutdated(view)) {
                return;
            }
            newest = Collections.max(view.nodes(), Comparator.comparingLong(RedisClusterNode::getConfigEpoch));
            members = view.nodes().stream().map(view::addressOf).toList();
            Primary[] owners = new Primary[SlotHash.SLOT_COUNT];
            Set<Primary> current = new HashSet<>();
            for (RedisClusterNode node : view.nodes()) {
                if (!node.getSlots().isEmpty()) {
                    Primary primary = primaryAt(view.addressOf(node));
                    if (current.isEmpty()) {
                        // Any node can say that a slot is not served.
                        Arrays.fill(owners, primary);
                    }
                    current.add(primary);
                    node.forEachSlot(slot -> owners[slot] = primary);
                }
            }
            slots = owners;
            primaries.values().removeIf(primary -> !current.contains(primary) && former.add(primary));
        }
        former.forEach(Primary::close);
    }

    private boolean isOutdated(View view) {
        RedisClusterNode known = newest;
        return known != null
                && view.nodes().stream().anyMatch(node -> node.getNodeId().equals(known.getNodeId()))
                && view.nodes().stream().allMatch(node -> node.getConfigEpoch() < known.getConfigEpoch());
    }

    private Primary primaryAt(Address address) {
        return primaries.computeIfAbsent(
                address, same -> new Primary(address.toString(), client, () -> open(address), this::mayHaveLost));
    }

    /** A redirect can name a known server by another address. */
    private void mayHaveLost(Primary primary) {
        Set<String> ids = primary.replication.ids();
        if (ids.isEmpty()
                || primaries().stream()
                        .noneMatch(other -> !other.equals(primary)
                                && other.replication.ids().equals(ids))) {
            nextEpoch.run();
        }
    }

    /** Every node has the first seed's credentials and TLS settings. */
    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> open(Address address) {
        return client.open(LettuceClient.at(seeds.get(0), address.host(), address.port()));
    }
}
