package io.nilwatch.clients;

import static io.nilwatch.clients.Target.KEY;

import java.util.List;
import java.util.concurrent.Callable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Spring Data Redis on pooled Lettuce. It has no transactions on a cluster. */
final class SpringApplication extends ThreadedApplication {
  private final LettuceConnectionFactory factory;
  private final StringRedisTemplate template;

  SpringApplication(Target target) {
    RedisConfiguration servers =
        target.mode() == Mode.CLUSTER
            ? new RedisClusterConfiguration(List.of(Target.HOST + ":" + target.port()))
            : LettuceConnectionFactory.createRedisConfiguration(
                LettuceApplication.uri(target).build());
    factory =
        new LettuceConnectionFactory(
            servers, LettucePoolingClientConfiguration.builder().clientName(target.name()).build());
    factory.start();
    template = new StringRedisTemplate(factory);
  }

  @Override
  public String version() {
    return StringRedisTemplate.class.getPackage().getImplementationVersion();
  }

  @Override
  boolean attempt(Callable<?> betweenReadAndWrite) throws Exception {
    if (factory.isClusterAware()) {
      template.opsForValue().get(KEY);
      betweenReadAndWrite.call();
      template.opsForValue().increment(KEY);
      return true;
    }
    return template.execute(
        new SessionCallback<Boolean>() {
          @Override
          public <K, V> Boolean execute(RedisOperations<K, V> session) {
            template.watch(KEY);
            int read = Integer.parseInt(template.opsForValue().get(KEY));
            try {
              betweenReadAndWrite.call();
            } catch (Exception e) {
              throw new IllegalStateException(e);
            }
            template.multi();
            template.opsForValue().set(KEY, Integer.toString(read + 1));
            return !template.exec().isEmpty();
          }
        });
  }

  @Override
  public void close() {
    factory.destroy();
  }
}
