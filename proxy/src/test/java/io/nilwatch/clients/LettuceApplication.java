package io.nilwatch.clients;

import static io.nilwatch.clients.Target.KEY;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.support.ConnectionPoolSupport;
import io.nilwatch.kit.SentinelSet;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

final class LettuceApplication extends ThreadedApplication {
  private final AbstractRedisClient client;
  private final GenericObjectPool<StatefulConnection<String, String>> pool;

  LettuceApplication(Target target) {
    ClusterClientOptions options =
        ClusterClientOptions.builder()
            .protocolVersion(ProtocolVersion.valueOf("RESP" + target.protocol()))
            .build();
    RedisURI uri = uri(target).withClientName(target.name()).build();
    Supplier<StatefulConnection<String, String>> connect;
    if (target.mode() == Mode.CLUSTER) {
      RedisClusterClient cluster = RedisClusterClient.create(uri);
      cluster.setOptions(options);
      client = cluster;
      connect = cluster::connect;
    } else {
      RedisClient single = RedisClient.create(uri);
      single.setOptions(options);
      client = single;
      connect = single::connect;
    }
    pool = ConnectionPoolSupport.createGenericObjectPool(connect, new GenericObjectPoolConfig<>());
  }

  static RedisURI.Builder uri(Target target) {
    return switch (target.mode()) {
      case STANDALONE ->
          RedisURI.Builder.redis(Target.HOST, target.port())
              .withPassword(Target.PASSWORD)
              .withDatabase(Target.DATABASE);
      case CLUSTER -> RedisURI.Builder.redis(Target.HOST, target.port());
      case SENTINEL -> RedisURI.Builder.sentinel(Target.HOST, target.port(), SentinelSet.NAME);
    };
  }

  @Override
  public String version() throws IOException {
    return mavenVersion("io.lettuce", "lettuce-core");
  }

  @Override
  boolean attempt(Callable<?> betweenReadAndWrite) throws Exception {
    try (StatefulConnection<String, String> borrowed = pool.borrowObject()) {
      RedisCommands<String, String> redis = toKey(borrowed).sync();
      redis.watch(KEY);
      int read = Integer.parseInt(redis.get(KEY));
      betweenReadAndWrite.call();
      redis.multi();
      redis.set(KEY, Integer.toString(read + 1));
      return !redis.exec().wasDiscarded();
    }
  }

  private static StatefulRedisConnection<String, String> toKey(
      StatefulConnection<String, String> borrowed) {
    if (borrowed instanceof StatefulRedisClusterConnection<String, String> cluster) {
      return cluster.getConnection(
          cluster.getPartitions().getMasterBySlot(SlotHash.getSlot(KEY)).getNodeId());
    }
    return (StatefulRedisConnection<String, String>) borrowed;
  }

  @Override
  public void close() {
    pool.close();
    client.close();
  }
}
