package io.nilwatch.lab.junit.shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.lettuce.core.api.sync.RedisCommands;
import io.nilwatch.junit.NilwatchExtension;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Stands for a user's tests. It runs the named suites in order, and prints each one's outcomes. */
public final class Suites {
  /** As in a cached Spring context, it is made once, and its pool has one connection. */
  private static Stock stock;

  private Suites() {}

  public static void main(String[] names) {
    AtomicInteger failures = new AtomicInteger();
    for (String name : names) {
      TestExecutionListener listener =
          new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
              Throwable failure = result.getThrowable().orElse(null);
              if (test.isTest() || failure != null) {
                String method = test.isTest() ? "." + test.getDisplayName().replace("()", "") : "";
                StringBuilder text = new StringBuilder(failure == null ? "passed" : "" + failure);
                if (failure != null) {
                  failures.incrementAndGet();
                  for (Throwable also : failure.getSuppressed()) {
                    text.append(also);
                  }
                }
                System.out.println("<<" + name + method + " " + text + ">>");
              }
            }
          };
      LauncherFactory.create()
          .execute(
              LauncherDiscoveryRequestBuilder.request()
                  .selectors(selectClass(Suites.class.getName() + "$" + name))
                  .configurationParameter(
                      "junit.jupiter.testmethod.order.default",
                      "org.junit.jupiter.api.MethodOrderer$MethodName")
                  .configurationParameter("junit.jupiter.execution.parallel.enabled", "true")
                  .configurationParameter(
                      "junit.jupiter.execution.parallel.config.strategy", "fixed")
                  .configurationParameter(
                      "junit.jupiter.execution.parallel.config.fixed.parallelism", "4")
                  .build(),
              listener);
    }
    ProcessHandle.current()
        .children()
        .forEach(it -> System.out.println("<<child " + it.pid() + ">>"));
    // As abruptly as a JVM can end, with the pool still open.
    Runtime.getRuntime().halt(Math.min(1, failures.get()));
  }

  private static synchronized Stock stock() {
    if (stock == null) {
      String url = System.getenv("REDIS_URL");
      stock = new Stock(url == null ? extension().url() : url);
    }
    return stock;
  }

  private static NilwatchExtension extension() {
    return NilwatchExtension.forRedis(() -> "127.0.0.1", () -> Integer.getInteger("redis.port"));
  }

  private static boolean sells(
      String item, BiFunction<RedisCommands<String, String>, String, Boolean> way) {
    stock().with(redis -> redis.set(item, "5"));
    boolean sold = stock().with(redis -> way.apply(redis, item));
    if (sold) {
      assertEquals("4", stock().with(redis -> redis.get(item)));
    }
    return sold;
  }

  static class Planted {
    @Test
    void aNoNewWatch() {
      sells("pen:1", Stock::sellWithNoNewWatch);
    }

    @Test
    void bOldRead() {
      sells("ink:1", Stock::sellWithAnOldRead);
    }

    /** Nobody borrows its connection after it. */
    @Test
    void cLeak() {
      sells("cap:1", Stock::sellOrLeak);
    }
  }

  static class Fixed {
    @Test
    void aLoop() {
      assertTrue(sells("pen:1", Stock::sell));
    }
  }

  static class Provoked extends Planted {
    @RegisterExtension static final NilwatchExtension NILWATCH = extension().provoke();

    @BeforeAll
    static void connect() {
      stock();
    }

    /** It changes the key that is still watched, on the connection that has the watch. */
    @Test
    void dNextBorrower() {
      assertTrue(sells("cap:1", Stock::sell));
    }

    @Test
    void eGivesUp() {
      sells("nib:1", Stock::sellOrGiveUp);
    }

    /** After the last test's nil, this looks like a retry with no new watch. */
    @Test
    void fWritesTheSame() {
      stock().with(redis -> Stock.commit(redis, "nib:1", 4));
    }

    @Test
    void gFailsByItself() {
      assertTrue(sells("nib:1", Stock::sellOrGiveUp), "not sold");
    }
  }

  static class Unprovoked extends Planted {
    @RegisterExtension static final NilwatchExtension NILWATCH = extension();
  }

  static class Choosy extends Planted {
    @RegisterExtension
    static final NilwatchExtension NILWATCH = extension().provoke().failOn("retry-without-watch");

    @Override
    void cLeak() {}
  }

  static class BadSetUp {
    @RegisterExtension static final NilwatchExtension NILWATCH = extension();

    @BeforeAll
    static void writeInAWindow() {
      stock().with(redis -> redis.watch("rug") + redis.set("rug", "1") + redis.unwatch());
    }

    @Test
    void innocent() {}
  }

  @Execution(ExecutionMode.CONCURRENT)
  static class Parallel {
    @RegisterExtension static final NilwatchExtension NILWATCH = extension().provoke();
    private static final CyclicBarrier TOGETHER = new CyclicBarrier(2);

    @Test
    void guilty() throws Exception {
      TOGETHER.await();
      sells("pad:1", Stock::sellWithNoNewWatch);
    }

    @Test
    void innocent() throws Exception {
      TOGETHER.await();
    }
  }

  static class BadFlag {
    @RegisterExtension static final NilwatchExtension NILWATCH = extension().flags("--ignor", "x");

    @Test
    void asks() {
      NILWATCH.port();
    }
  }
}
