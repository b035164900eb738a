package io.nilwatch.fleet;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.telemetry.Collector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Sidecars that share a secret. Each is named after its service, with a 1 behind it. */
public final class Pods implements AfterEachCallback {
  public static final String SECRET = "0123456789abcdef-fleet";

  /** Holds the first Redis, and whatever else is to be closed last. */
  public final Rig servers = new Rig();

  private final List<Rig> sidecars = new ArrayList<>();

  /** In front of the first Redis unless the flags name another. It may not have joined yet. */
  public Rig startUnjoined(String service, String... flags) {
    return startUnjoined(new Rig(), service, flags);
  }

  private Rig startUnjoined(Rig sidecar, String service, String... flags) {
    List<String> all = new ArrayList<>(List.of("--service", service, "--instance", service + "-1"));
    all.addAll(List.of("--fleet-secret", SECRET));
    all.addAll(List.of(flags));

    sidecars.add(sidecar);
    return (all.contains("--upstream") ? sidecar : sidecar.borrowing(servers.redis()))
        .start(all.toArray(String[]::new));
  }

  public Rig start(String service, String... flags) {
    return awaitJoins(startUnjoined(service, flags), 1);
  }

  public Rig startExporting(String service, Collector collector) {
    return awaitJoins(startUnjoined(new Rig().exportingTo(collector), service), 1);
  }

  public static Rig awaitJoins(Rig sidecar, int times) {
    patiently()
        .until(
            () ->
                sidecar.log.stream().filter(line -> line.contains("Joined the fleet")).count()
                    >= times);
    return sidecar;
  }

  /** The record of an attempt that is spoiled in the middle of a roomy window. */
  public static JsonObject lose(Rig sidecar, RawClient client, String keys, Runnable spoil) {
    List<JsonObject> before = sidecar.list("/api/conflicts?limit=1");
    run(client, "WATCH " + keys);
    LockSupport.parkNanos(10_000_000);
    spoil.run();
    LockSupport.parkNanos(10_000_000);
    assertThat(transaction(client)).isEqualTo(NIL);
    return patiently()
        .until(() -> sidecar.list("/api/conflicts?limit=1"), now -> !now.equals(before))
        .get(0);
  }

  /** The key, cause and writer of a record in one line. */
  public static String verdict(JsonObject record) {
    List<String> words = new ArrayList<>(fields(record, "key", "cause"));
    if (record.get("writer").isJsonObject()) {
      words.addAll(
          fields(record.getAsJsonObject("writer"), "instance", "name", "command", "certainty"));
    } else {
      words.addAll(fields(record, "peersHeard"));
    }
    return String.join(" ", words);
  }

  private static List<String> fields(JsonObject object, String... names) {
    return Stream.of(names).map(name -> object.get(name).toString().replace("\"", "")).toList();
  }

  /**
   * Tries until the verdict is this one. A loaded machine may miss a deadline or blur a clock, but
   * must never confirm anything else.
   */
  public static JsonObject eventually(String expected, Supplier<JsonObject> attempt) {
    AtomicReference<JsonObject> record = new AtomicReference<>();
    patiently()
        .pollInSameThread()
        .untilAsserted(
            () -> {
              record.set(attempt.get());
              String verdict = verdict(record.get());
              if (verdict.endsWith(" confirmed") && !verdict.equals(expected)) {
                throw new IllegalStateException(verdict + " in place of " + expected);
              }
              assertThat(verdict).isEqualTo(expected);
            });
    return record.get();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    try {
      for (Rig sidecar : sidecars) {
        sidecar.afterEach(context);
      }
    } finally {
      servers.afterEach(context);
    }
  }
}
