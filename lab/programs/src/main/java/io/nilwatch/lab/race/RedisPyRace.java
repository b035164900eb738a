package io.nilwatch.lab.race;

import com.google.gson.Gson;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Threads of one Python process that call redis-py's {@code Redis.transaction}. */
public final class RedisPyRace implements LibraryRace {
  private static final String KEY = "counter";
  private static final String SCRIPT = "lab/programs/src/main/python/transaction_race.py";

  @Override
  public List<String> keys() {
    return List.of(KEY);
  }

  @Override
  public List<Operation> run(List<Integer> ports, Duration length) {
    Gson gson = new Gson();
    Map<String, Object> settings =
        Map.of(
            "ports",
            ports,
            "threads",
            THREADS,
            "key",
            KEY,
            "work",
            WORK.toNanos(),
            "leadIn",
            LEAD_IN.toNanos(),
            "length",
            length.toNanos());
    List<String> lines =
        ChildProcess.run(
                List.of(Programs.script("run-client"), Programs.file(SCRIPT)),
                Map.of("RACE", gson.toJson(settings)))
            .lines()
            .toList();
    // A first run tells of fetching redis-py before that.
    return List.of(gson.fromJson(lines.get(lines.size() - 1), Operation[].class));
  }
}
