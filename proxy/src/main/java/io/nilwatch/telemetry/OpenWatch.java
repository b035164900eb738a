package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;

import io.nilwatch.engine.ConnectionView;
import io.nilwatch.engine.ConnectionView.WindowView;
import io.nilwatch.redaction.KeyText;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The oldest watch of a connection that has lingered and is still open.
 *
 * @param client with the line of the {@code WATCH}
 * @param state as a connection's window has it
 */
public record OpenWatch(
    ClientRecord client, String key, long ageMillis, String state, boolean healable) {
  static final int MAX = 20;

  static boolean isIn(ConnectionView connection) {
    return connection.windows().stream().anyMatch(WindowView::lingered);
  }

  /** None if no watch of the connection lingers. */
  static Stream<OpenWatch> of(ConnectionView connection, KeyText keyText) {
    return connection.windows().stream()
        .filter(window -> window.lingered() && !window.keys().isEmpty())
        .max(comparingLong(WindowView::ageNanos))
        .map(
            window ->
                new OpenWatch(
                    ClientRecord.of(connection.client(), window.site()),
                    keyText.show(window.keys().get(0)),
                    TimeUnit.NANOSECONDS.toMillis(window.ageNanos()),
                    Text.of(window.state()),
                    window.healable()))
        .stream();
  }

  static List<OpenWatch> oldest(Stream<OpenWatch> all) {
    return all.sorted(comparingLong(OpenWatch::ageMillis).reversed()).limit(MAX).toList();
  }

  /** Whether its connection's next transaction gets nil, whatever it does. */
  boolean willAbort() {
    return !healable && (state.equals("doomed") || state.equals("lost"));
  }
}
