package io.nilwatch.lab.faults;

import io.nilwatch.kit.RedisCluster;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.kit.SentinelSet;

/** Servers that lose no acknowledged write when the master goes, so a loss is the proxy's. */
enum Topology {
  STANDALONE {
    @Override
    Servers start() {
      RedisServer redis = RedisServer.start("--appendonly", "yes", "--appendfsync", "always");
      return new Servers(redis, redis, redis, redis, redis::restart, redis::close);
    }
  },
  SENTINEL {
    @Override
    Servers start() {
      SentinelSet set = SentinelSet.start();
      Runnable failOver =
          () -> {
            set.failOver();
            set.master().close();
          };
      RedisServer seed = set.sentinels().get(0);
      return new Servers(seed, set.master(), set.replica(), set.replica(), failOver, set::close);
    }
  },
  CLUSTER {
    @Override
    Servers start() {
      RedisCluster cluster = RedisCluster.start(2);
      RedisServer healthy = cluster.node(0);
      RedisServer master = cluster.node(1);
      RedisServer replica = cluster.addReplicaOf(master);
      Runnable failOver =
          () -> {
            cluster.failOverTo(replica);
            master.close();
          };
      return new Servers(healthy, master, replica, healthy, failOver, cluster::close);
    }
  };

  abstract Servers start();
}
