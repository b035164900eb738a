package io.nilwatch.clients;

import static io.nilwatch.clients.Target.KEY;

import io.nilwatch.kit.SentinelSet;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.Callable;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.util.JedisClusterCRC16;

final class JedisApplication extends ThreadedApplication {
  private final UnifiedJedis client;

  JedisApplication(Target target) {
    HostAndPort seed = new HostAndPort(Target.HOST, target.port());
    var config =
        DefaultJedisClientConfig.builder()
            .protocol(RedisProtocol.valueOf("RESP" + target.protocol()))
            .clientName(target.name())
            .timeoutMillis((int) Target.PATIENCE.toMillis());
    client =
        switch (target.mode()) {
          case STANDALONE ->
              RedisClient.builder()
                  .hostAndPort(seed)
                  .clientConfig(config.password(Target.PASSWORD).database(Target.DATABASE).build())
                  .build();
          case CLUSTER ->
              RedisClusterClient.builder().nodes(Set.of(seed)).clientConfig(config.build()).build();
          case SENTINEL ->
              RedisSentinelClient.builder()
                  .masterName(SentinelSet.NAME)
                  .sentinels(Set.of(seed))
                  .sentinelClientConfig(config.build())
                  .clientConfig(config.build())
                  .build();
        };
  }

  @Override
  public String version() throws IOException {
    return mavenVersion("redis.clients", "jedis");
  }

  @Override
  boolean attempt(Callable<?> betweenReadAndWrite) throws Exception {
    try (AbstractTransaction transaction = borrow()) {
      transaction.watch(KEY);
      int read = Integer.parseInt(transaction.get(KEY).get());
      betweenReadAndWrite.call();
      transaction.multi();
      transaction.set(KEY, Integer.toString(read + 1));
      return transaction.exec() != null;
    }
  }

  private AbstractTransaction borrow() {
    return client instanceof RedisClusterClient cluster
        ? new Transaction(
            cluster.getConnectionFromSlot(JedisClusterCRC16.getSlot(KEY)), false, true)
        : client.transaction(false);
  }

  @Override
  public void close() {
    client.close();
  }
}
