package dev.forge.idempotent.it.torture;

import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.test.server.Machine;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** Something that goes wrong and is then put right. How long it lasts shapes the run, but decides no assertion. */
enum Fault {
    KILL {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            fleet.killed.add(victim.process.pid());
            victim.process.kill();
            victim.replace();
        }
    },
    SIGTERM {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            victim.restart();
        }
    },
    ROLLING_RESTART {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            fleet.instances.forEach(Fleet.Instance::restart);
        }

        /** It would add three starts of a JVM to the short run, and nothing that {@link #SIGTERM} lacks. */
        @Override
        boolean applies() {
            return TortureIT.LONG;
        }
    },
    PAUSE {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            last(Witness.LEASE.multipliedBy(2), victim.process::pause, victim.process::resume);
        }
    },
    LINK_HANGS {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            last(PAST_THE_LEASE, victim.link()::hang, victim.link()::heal);
        }
    },
    LINK_CUT_BEFORE_A_REPLY {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            var cut = victim.link().cutBeforeReply(request -> true, false);
            Fleet.until(() -> cut.isDone() || (victim.says("/is-protected") && cut.isDone()));
        }
    },
    REDIS_RESTARTS_EMPTY {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            long from = System.currentTimeMillis();
            last(
                    BRIEFLY,
                    fleet.redis.primary().server()::stop,
                    fleet.redis.primary().server()::restart);
            fleet.losses.add(new Fleet.Loss(from, System.currentTimeMillis()));
        }
    },
    PLANNED_FAILOVER {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            awaitReplica(fleet);
            long from = System.currentTimeMillis();
            fleet.redis.plannedFailover();
            fleet.losses.add(new Fleet.Loss(from, System.currentTimeMillis()));
        }

        /** Until now the old primary has gone on taking writes. */
        @Override
        void mend(Fleet fleet) {
            fleet.redis.rejoin();
        }
    },
    FAILOVER_TO_A_REPLICA_THAT_IS_BEHIND {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            loseThePrimary(fleet, () -> {});
        }

        @Override
        void mend(Fleet fleet) {
            fleet.redis.rejoin();
        }
    },
    SIGTERM_IN_THAT_FAILOVER {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            loseThePrimary(fleet, victim.process::terminate);
            victim.process.awaitExit();
            victim.replace();
        }

        @Override
        void mend(Fleet fleet) {
            fleet.redis.rejoin();
        }
    },
    LARGE_RESULTS_ON_A_SLOW_LINK {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            fetchStatements(fleet, victim, 80);
        }
    },
    LARGE_RESULTS_FOR_A_CROWD {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            fetchStatements(fleet, victim, 190);
        }
    },
    REDIS_STALLS {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            fleet.redis.primary().stall(Duration.ofMillis(600));
        }
    },
    REDIS_HANGS {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            last(
                    PAST_THE_TIMEOUT,
                    fleet.redis.primary().server()::pause,
                    fleet.redis.primary().server()::resume);
        }
    },
    REDIS_IS_FULL {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            try (Jedis redis = admin(fleet)) {
                last(BRIEFLY, () -> redis.configSet("maxmemory", "1"), () -> redis.configSet("maxmemory", "0"));
            }
        }
    },
    REDIS_IS_READ_ONLY {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            try (Jedis redis = admin(fleet);
                    ServerSocket mute = new ServerSocket(0, 1, InetAddress.getByName(Machine.LOOPBACK))) {
                last(BRIEFLY, () -> redis.replicaof(Machine.LOOPBACK, mute.getLocalPort()), redis::replicaofNoOne);
            }
        }

        /** A node of a Cluster refuses the command. */
        @Override
        boolean applies() {
            return !TortureIT.CLUSTER;
        }
    },
    REDIS_WANTS_A_PASSWORD {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            try (Jedis redis = admin(fleet)) {
                redis.configSet("requirepass", "changed");
                last(
                        BRIEFLY,
                        () -> redis.clientKill(new ClientKillParams().type(ClientType.NORMAL)),
                        () -> redis.configSet(
                                "requirepass", fleet.redis.primary().password()));
            }
        }
    },
    REDIS_LOSES_ITS_SCRIPTS {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            try (Jedis redis = admin(fleet)) {
                redis.scriptFlush();
            }
        }
    };

    private static final Duration BRIEFLY = Duration.ofMillis(300);
    private static final Duration PAST_THE_LEASE = Witness.LEASE.plus(BRIEFLY);

    private static final Duration PAST_THE_TIMEOUT = Duration.ofSeconds(2).plus(BRIEFLY);
    private static final long BYTES_IN_100_MBIT = 12_500_000;

    /** Odd, so without the ledger, and apart from all other operations. */
    private static final AtomicInteger STATEMENTS = new AtomicInteger(-1_000_001);

    abstract void strike(Fleet fleet, Fleet.Instance victim) throws Exception;

    /** What is left to put right when the round's calls have ended. */
    void mend(Fleet fleet) {}

    boolean applies() {
        return true;
    }

    /** The replica is behind when it takes over. */
    private static void loseThePrimary(Fleet fleet, Runnable whileItIsDown) throws InterruptedException {
        awaitReplica(fleet);
        long from = System.currentTimeMillis();
        RedisAdmin primary = fleet.redis.primary();
        fleet.redis.replica().server().pause();
        last(BRIEFLY, () -> primary.run("CLIENT KILL TYPE replica"), primary.server()::stop);
        whileItIsDown.run();
        fleet.redis.replica().server().resume();
        fleet.redis.unplannedFailover();
        fleet.losses.add(new Fleet.Loss(from, System.currentTimeMillis()));
    }

    private static void awaitReplica(Fleet fleet) {
        Fleet.until(() -> fleet.redis.replica().run("INFO replication").contains("master_link_status:up"));
    }

    /** Each client must be served, and then asks another instance again. The short run has a tenth of them. */
    private static void fetchStatements(Fleet fleet, Fleet.Instance victim, int crowd) {
        Fleet.Instance other = fleet.instances.get((fleet.instances.indexOf(victim) + 1) % Fleet.SIZE);
        Duration patience = Duration.ofMinutes(2);
        Runnable client = () -> {
            String path = "/statement?operation=" + STATEMENTS.addAndGet(-2);
            Client.Reply first = victim.post(path, patience);
            if (first.text().length() != Statements.BYTES) {
                fleet.unserved.add(first.status());
                return;
            }
            int again = other.post(path, patience).status();
            if (again != 200 && again != 409) {
                fleet.unserved.add(again);
            }
        };
        victim.link().throttle(BYTES_IN_100_MBIT);
        Stream.generate(() -> CompletableFuture.runAsync(client, task -> new Thread(task).start()))
                .limit(TortureIT.LONG ? crowd : crowd / 10)
                .toList()
                .forEach(CompletableFuture::join);
        victim.link().heal();
    }

    private static void last(Duration time, Runnable begin, Runnable end) throws InterruptedException {
        begin.run();
        Thread.sleep(time.toMillis());
        end.run();
    }

    private static Jedis admin(Fleet fleet) {
        RedisAdmin primary = fleet.redis.primary();
        return new Jedis(
                primary.server().host(),
                primary.server().port(),
                DefaultJedisClientConfig.builder()
                        .resp3()
                        .password(primary.password())
                        .timeoutMillis(60_000)
                        .build());
    }
}
