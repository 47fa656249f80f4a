package dev.forge.idempotent.it.torture;

import dev.forge.idempotent.test.server.Machine;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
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
            victim.start();
        }
    },
    SIGTERM {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            victim.process.terminate();
            victim.process.awaitExit();
            victim.start();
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
            last(PAST_THE_LEASE, victim.link::hang, victim.link::heal);
        }
    },
    LINK_CUT_BEFORE_A_REPLY {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) {
            var cut = victim.link.cutBeforeReply(request -> true, false);
            Fleet.until(() -> cut.isDone() || (victim.says("/is-protected") && cut.isDone()));
        }
    },
    REDIS_RESTARTS_EMPTY {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            long from = System.currentTimeMillis();
            last(BRIEFLY, fleet.redis::stop, fleet.redis::restart);
            fleet.wipes.add(new Fleet.Wipe(from, System.currentTimeMillis()));
        }
    },
    REDIS_HANGS {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            last(PAST_THE_LEASE, fleet.redis::pause, fleet.redis::resume);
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
    },
    REDIS_WANTS_A_PASSWORD {
        @Override
        void strike(Fleet fleet, Fleet.Instance victim) throws Exception {
            try (Jedis redis = admin(fleet)) {
                redis.configSet("requirepass", "changed");
                last(
                        BRIEFLY,
                        () -> redis.clientKill(new ClientKillParams().type(ClientType.NORMAL)),
                        () -> redis.configSet("requirepass", ""));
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

    abstract void strike(Fleet fleet, Fleet.Instance victim) throws Exception;

    private static void last(Duration time, Runnable begin, Runnable end) throws InterruptedException {
        begin.run();
        Thread.sleep(time.toMillis());
        end.run();
    }

    private static Jedis admin(Fleet fleet) {
        return new Jedis(
                fleet.redis.host(),
                fleet.redis.port(),
                DefaultJedisClientConfig.builder().resp3().timeoutMillis(60_000).build());
    }
}
