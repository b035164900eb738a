package io.nilwatch.lab.agents.program;

import java.net.URI;
import java.util.List;
import org.springframework.data.redis.connection.DefaultStringRedisConnection;
import org.springframework.data.redis.connection.StringRedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;

/** Spring Data Redis on Lettuce, with no shared connection. */
final class SpringDriver implements Driver {
  private final LettuceConnectionFactory factory;
  private StringRedisConnection connection;

  SpringDriver(String pool, URI url) {
    var options =
        !pool.equals("pooled")
            ? LettuceClientConfiguration.builder()
            : LettucePoolingClientConfiguration.builder();
    if (url.getScheme().equals("rediss")) {
      options.useSsl();
    }
    String address = url.getScheme().equals("sentinel") ? "redis-" + url + "#shop" : "" + url;
    factory =
        new LettuceConnectionFactory(
            LettuceConnectionFactory.createRedisConfiguration(address),
            options.clientResources(LettuceDriver.RESOURCES).build());
    factory.setShareNativeConnection(false);
    factory.afterPropertiesSet();
  }

  @Override
  public void borrow() {
    connection = new DefaultStringRedisConnection(factory.getConnection());
    connection.getNativeConnection();
  }

  @Override
  public void giveBack() {
    connection.close();
  }

  @Override
  public void watch(String key) {
    connection.watch(key.getBytes());
  }

  @Override
  public void unwatch() {
    connection.unwatch();
  }

  @Override
  public String get(String key) {
    return connection.get(key);
  }

  @Override
  public void set(String key, String value) {
    connection.set(key, value);
  }

  @Override
  public boolean commit(String key, String value) {
    connection.multi();
    connection.set(key, value);
    List<Object> results = connection.exec();
    return results != null && !results.isEmpty();
  }

  @Override
  public void pipeline(List<String> keys) {
    connection.openPipeline();
    for (String key : keys) {
      connection.set(key, "1");
    }
    connection.closePipeline();
  }

  @Override
  public String listen(String channel) {
    throw new UnsupportedOperationException("Lettuce's own driver covers this");
  }

  @Override
  public void close() {
    factory.destroy();
  }
}
