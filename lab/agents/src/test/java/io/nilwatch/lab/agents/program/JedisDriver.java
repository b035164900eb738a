package io.nilwatch.lab.agents.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.Protocol.Command;

/** It works on Jedis's Connection, which unlike the classes above it lets a watch leak. */
@SuppressWarnings("deprecation")
final class JedisDriver implements Driver {
  private final URI url;
  private final Callable<Connection> lender;
  private final AutoCloseable owner;
  private AutoCloseable borrowed;
  private Connection connection;

  JedisDriver(String pool, URI url) {
    this.url = url;
    HostAndPort address = new HostAndPort(url.getHost(), url.getPort());
    if (url.getScheme().equals("cluster")) {
      JedisCluster cluster = new JedisCluster(Set.of(address));
      owner = cluster;
      lender = () -> keep(cluster.getConnectionFromSlot(0));
    } else if (url.getScheme().equals("sentinel")) {
      JedisSentinelPool sentinels = new JedisSentinelPool("shop", Set.of(address.toString()));
      owner = sentinels;
      lender = () -> keep(sentinels.getResource()).getConnection();
    } else if (pool.equals("JedisPool")) {
      JedisPool jedises = new JedisPool(url, 60_000);
      owner = jedises;
      lender = () -> keep(jedises.getResource()).getConnection();
    } else if (pool.equals("ConnectionPool")) {
      ConnectionPool connections =
          new ConnectionPool(address, DefaultJedisClientConfig.builder().build());
      owner = connections;
      lender = () -> keep(connections.getResource());
    } else {
      Jedis jedis =
          pool.equals("none") ? new Jedis(url, 60_000) : new Jedis(new Connection(address));
      owner = jedis;
      lender = jedis::getConnection;
    }
  }

  private <T extends AutoCloseable> T keep(T lent) {
    borrowed = lent;
    return lent;
  }

  @Override
  public void borrow() throws Exception {
    connection = lender.call();
    connection.setSoTimeout(60_000);
  }

  @Override
  public void giveBack() throws Exception {
    borrowed.close();
  }

  @Override
  public void reconnect() {
    connection.disconnect();
    connection.connect();
  }

  @Override
  public void watch(String key) {
    connection.sendCommand(Command.WATCH, key);
    connection.getOne();
  }

  @Override
  public void unwatch() {
    connection.executeCommand(Command.UNWATCH);
  }

  @Override
  public String get(String key) {
    connection.sendCommand(Command.GET, key);
    return connection.getOne() instanceof byte[] value ? new String(value, UTF_8) : null;
  }

  @Override
  public void set(String key, String value) {
    connection.sendCommand(Command.SET, key, value);
    connection.getOne();
  }

  @Override
  public boolean commit(String key, String value) {
    connection.sendCommand(Command.MULTI);
    connection.sendCommand(Command.SET, key, value);
    connection.getMany(2);
    return connection.executeCommand(Command.EXEC) != null;
  }

  @Override
  public void pipeline(List<String> keys) {
    keys.forEach(key -> connection.sendCommand(Command.SET, key, "1"));
    connection.getMany(keys.size());
  }

  @Override
  public String listen(String channel) {
    StringBuilder heard = new StringBuilder();
    try (Jedis jedis = new Jedis(url, 60_000)) {
      jedis.subscribe(
          new JedisPubSub() {
            @Override
            public void onMessage(String from, String message) {
              heard.append(message);
              unsubscribe();
            }
          },
          channel);
    }
    return heard.toString();
  }

  @Override
  public void close() throws Exception {
    owner.close();
  }
}
