package io.nilwatch.clients;

import io.nilwatch.kit.SentinelSet;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.redisson.Redisson;
import org.redisson.api.RAtomicLong;
import org.redisson.api.RedissonClient;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;

/** Redisson never sends WATCH. */
final class RedissonApplication extends ThreadedApplication {
  private final RedissonClient client;

  RedissonApplication(Target target) {
    String seed = "redis://" + Target.HOST + ":" + target.port();
    Config config = new Config();
    BaseConfig<?> servers =
        switch (target.mode()) {
          case STANDALONE ->
              config
                  .setPassword(Target.PASSWORD)
                  .useSingleServer()
                  .setAddress(seed)
                  .setDatabase(Target.DATABASE);
          case CLUSTER -> config.useClusterServers().addNodeAddress(seed);
          case SENTINEL ->
              config.useSentinelServers().addSentinelAddress(seed).setMasterName(SentinelSet.NAME);
        };
    servers.setClientName(target.name());
    servers.setTimeout((int) Target.PATIENCE.toMillis());
    servers.setConnectTimeout((int) Target.PATIENCE.toMillis());
    client = Redisson.create(config);
  }

  @Override
  public String version() throws IOException {
    return mavenVersion("org.redisson", "redisson");
  }

  @Override
  boolean attempt(Callable<?> betweenReadAndWrite) throws Exception {
    RAtomicLong counter = client.getAtomicLong(Target.KEY);
    counter.get();
    betweenReadAndWrite.call();
    counter.incrementAndGet();
    return true;
  }

  @Override
  public void close() {
    client.shutdown(0, Target.PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }
}
