package io.nilwatch.attribution;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.telemetry.AdviceRecord;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Provokes conflicts and reads their records. */
public final class Records {
  public record Found(
      String key,
      String certainty,
      String cause,
      Who writer,
      boolean lingered,
      int attempt,
      AdviceRecord advice,
      String traceId) {
    public String verdict() {
      return key + " " + cause + " " + certainty;
    }
  }

  public record Who(String name, String address, String command, String certainty) {}

  /**
   * For tests that begin with a tracker in use, two clients, and one that goes around the proxy.
   */
  public abstract static class Started {
    @RegisterExtension public final Rig rig = new Rig();
    public final Records records = new Records(rig);
    public RawClient outsider;
    public RawClient client;
    public RawClient rival;

    @BeforeEach
    public void start() {
      outsider = rig.start().direct();
      client = rig.connect("CLIENT SETNAME checkout");
      rival = rig.connect("CLIENT SETNAME importer");
      records.awaitTracker(outsider, client);
    }
  }

  private final Rig rig;

  public Records(Rig rig) {
    this.rig = rig;
  }

  /** Runs a transaction that must get nil, when every earlier one has its record. */
  public Found abort(RawClient client, String... queued) {
    int earlier = all().size();
    assertThat(transaction(client, queued)).isIn(Rig.NIL, "_\r\n");
    return await(earlier + 1).get(0);
  }

  /** An outsider writes the last of the keys. */
  public Found loseTo(RawClient outsider, RawClient client, String keys) {
    run(client, "WATCH " + keys);
    run(outsider, "INCR " + keys.substring(keys.lastIndexOf(' ') + 1));
    return abort(client);
  }

  /** Returns once the proxy's own connection for this client's user is in use. */
  public void awaitTracker(RawClient outsider, RawClient client) {
    patiently().until(() -> loseTo(outsider, client, "warm").cause().equals("external_write"));
  }

  /** Newest first. */
  public List<Found> await(int count) {
    return patiently().until(this::all, found -> found.size() >= count);
  }

  public List<Found> all() {
    return rig.list("/api/conflicts?limit=1000").stream()
        .map(json -> new Gson().fromJson(json, Found.class))
        .toList();
  }
}
