package io.nilwatch.clients;

import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** An application whose workers are threads of this JVM. */
abstract class ThreadedApplication implements Application {
  /** One try at adding one, and whether it committed. */
  abstract boolean attempt(Callable<?> betweenReadAndWrite) throws Exception;

  @Override
  public int count(int workers, int increments, Runnable meanwhile) throws Exception {
    CyclicBarrier pause = new CyclicBarrier(workers, meanwhile);
    ExecutorService threads = Executors.newFixedThreadPool(workers);
    try {
      CompletionService<Integer> results = new ExecutorCompletionService<>(threads);
      for (int i = 0; i < workers; i++) {
        results.submit(() -> work(increments, pause));
      }
      int aborts = 0;
      for (int i = 0; i < workers; i++) {
        aborts += results.take().get();
      }
      return aborts;
    } finally {
      threads.shutdownNow();
    }
  }

  private int work(int increments, CyclicBarrier pause) throws Exception {
    int attempts = 0;
    for (int commits = 0; commits < increments; attempts++) {
      commits += attempt(attempts == 0 ? pause::await : () -> 0) ? 1 : 0;
    }
    return attempts - increments;
  }

  static String mavenVersion(String group, String artifact) throws IOException {
    String path = "/META-INF/maven/%s/%s/pom.properties".formatted(group, artifact);
    try (InputStream in = Application.class.getResourceAsStream(path)) {
      Properties properties = new Properties();
      properties.load(in);
      return properties.getProperty("version");
    }
  }
}
