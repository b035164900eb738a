package io.nilwatch.lab.agents.program;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.support.AsyncConnectionPoolSupport;
import io.lettuce.core.support.BoundedPoolConfig;
import io.lettuce.core.support.ConnectionPoolSupport;
import java.net.URI;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

final class LettuceDriver implements Driver {
  static final ClientResources RESOURCES = DefaultClientResources.create();

  private final AbstractRedisClient client;
  private final Callable<StatefulConnection<String, String>> lender;
  private StatefulConnection<String, String> borrowed;
  private StatefulRedisConnection<String, String> connection;

  LettuceDriver(String pool, URI url) {
    Supplier<StatefulConnection<String, String>> connect;
    if (url.getScheme().equals("cluster")) {
      var cluster =
          RedisClusterClient.create(RESOURCES, RedisURI.create(url.getHost(), url.getPort()));
      client = cluster;
      connect = cluster::connect;
    } else {
      boolean sentinel = url.getScheme().equals("sentinel");
      RedisURI uri = RedisURI.create(sentinel ? "redis-" + url + "#shop" : url.toString());
      var single = RedisClient.create(RESOURCES, uri);
      if (pool.equals("no-handshake")) {
        NoHandshake.apply(single, uri);
      }
      client = single;
      connect = single::connect;
    }
    if (pool.equals("GenericObjectPool")) {
      var connections =
          ConnectionPoolSupport.createGenericObjectPool(connect, new GenericObjectPoolConfig<>());
      lender = connections::borrowObject;
    } else if (pool.equals("BoundedAsyncPool")) {
      var connections =
          AsyncConnectionPoolSupport.createBoundedObjectPool(
              () -> CompletableFuture.supplyAsync(connect), BoundedPoolConfig.create());
      lender = () -> connections.acquire().get();
    } else {
      lender = connect::get;
    }
  }

  /** A class of its own, because Lettuce 5 has no protocol versions. */
  private static final class NoHandshake {
    static void apply(RedisClient client, RedisURI uri) {
      client.setOptions(
          ClientOptions.builder()
              .protocolVersion(ProtocolVersion.RESP2)
              .pingBeforeActivateConnection(false)
              .build());
      try {
        uri.setLibraryName("");
        uri.setLibraryVersion("");
        client.setOptions(
            client
                .getOptions()
                .mutate()
                .maintNotificationsConfig(MaintNotificationsConfig.disabled())
                .build());
      } catch (LinkageError e) {
        // An older version has less to turn off.
      }
    }
  }

  @Override
  public void borrow() throws Exception {
    borrowed = lender.call();
    connection =
        borrowed instanceof StatefulRedisClusterConnection<String, String> cluster
            ? cluster.getConnection(cluster.getPartitions().getPartitionBySlot(0).getNodeId())
            : (StatefulRedisConnection<String, String>) borrowed;
  }

  @Override
  public void giveBack() {
    borrowed.close();
  }

  @Override
  public void watch(String key) {
    connection.sync().watch(key);
  }

  @Override
  public void unwatch() {
    connection.sync().unwatch();
  }

  @Override
  public String get(String key) {
    return connection.sync().get(key);
  }

  @Override
  public void set(String key, String value) {
    if (borrowed instanceof StatefulRedisClusterConnection<String, String> cluster) {
      cluster.sync().set(key, value);
    } else {
      connection.async().set(key, value).toCompletableFuture().join();
    }
  }

  @Override
  public boolean commit(String key, String value) {
    connection.sync().multi();
    connection.sync().set(key, value);
    return !connection.sync().exec().wasDiscarded();
  }

  @Override
  public void pipeline(List<String> keys) throws Exception {
    connection.setAutoFlushCommands(false);
    RedisFuture<String> last = null;
    for (String key : keys) {
      last = connection.async().set(key, "1");
    }
    connection.flushCommands();
    connection.setAutoFlushCommands(true);
    last.get();
  }

  @Override
  public String listen(String channel) throws Exception {
    CompletableFuture<String> heard = new CompletableFuture<>();
    try (var subscriber = ((RedisClient) client).connectPubSub()) {
      subscriber.addListener(
          new RedisPubSubAdapter<>() {
            @Override
            public void message(String from, String message) {
              heard.complete(message);
            }
          });
      subscriber.sync().subscribe(channel);
      return heard.get();
    }
  }

  @Override
  public void close() {
    client.shutdown();
  }
}
