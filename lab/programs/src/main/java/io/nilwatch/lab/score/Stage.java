package io.nilwatch.lab.score;

import com.google.gson.Gson;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** A server, a proxy, and two writers: one that the proxy sees and one that it does not. */
final class Stage implements AutoCloseable {
  static final String RIVAL = "rival";

  /** The proxy keeps its last 1,000 records. */
  static final int MAX_UNREAD_RECORDS = 900;

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  final RedisServer redis;
  final RawClient outsider;
  final RawClient rival;
  private final ProxyProcess proxy;
  private final Login login;
  private final AtomicLong serial = new AtomicLong();

  Stage(Login login, List<String> proxyFlags) {
    this.login = login;
    redis = RedisServer.start(login.serverArguments().toArray(String[]::new));
    outsider = redis.connect();
    login.asAdministrator(outsider);
    // An expired key then stays until something reads it, which is the harder case.
    outsider.text("DEBUG", "SET-ACTIVE-EXPIRE", "0");
    outsider.text("CONFIG", "SET", "maxmemory-policy", "volatile-ttl");
    List<String> flags = new ArrayList<>(List.of("--release-after", "1h"));
    flags.addAll(proxyFlags);
    proxy = ProxyProcess.start(redis.port(), flags.toArray(String[]::new));
    rival = connect(RIVAL);
    warmUp();
  }

  /** A record is made only once the proxy's own connection for this user is open. */
  private void warmUp() {
    try (Application application = new Application(connect("warm-up"))) {
      String trace = application.begin(nextSerial());
      application.run("WATCH", "warm-up");
      outsider.text("INCR", "warm-up");
      application.commit();
      awaitRecords(List.of(trace));
    }
  }

  RawClient connect(String name) {
    RawClient client = proxy.connect();
    login.asApplication(client);
    client.text("CLIENT", "SETNAME", name);
    return client;
  }

  long nextSerial() {
    return serial.incrementAndGet();
  }

  /** By trace id. Throws if one of these nils gets no record. */
  Map<String, ConflictRecord> awaitRecords(Collection<String> traces) {
    Map<String, ConflictRecord> records = new HashMap<>();
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!records.keySet().containsAll(traces)) {
      if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("a nil EXEC got no record");
      }
      Threads.pause(Duration.ofMillis(20));
      String page = proxy.get("/api/conflicts?limit=1000");
      for (ConflictRecord record : new Gson().fromJson(page, ConflictRecord[].class)) {
        records.put(record.traceId(), record);
      }
    }
    return records;
  }

  @Override
  public void close() {
    rival.close();
    outsider.close();
    proxy.close();
    redis.close();
  }
}
