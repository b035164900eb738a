package io.nilwatch.telemetry;

import io.nilwatch.engine.ConnectionView;
import io.nilwatch.engine.ConnectionView.WindowView;
import io.nilwatch.redaction.KeyText;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An open connection, escaped and redacted: an entry of {@code /api/connections}. */
public record ConnectionRecord(
    long id,
    ClientRecord client,
    String server,
    int database,
    boolean inMulti,
    boolean observed,
    List<WindowRecord> windows) {

  public record WindowRecord(
      String state,
      List<String> keys,
      int keyCount,
      long ageMillis,
      boolean lingered,
      boolean healable,
      @Nullable String site) {

    private static WindowRecord of(WindowView window, KeyText keyText) {
      return new WindowRecord(
          Text.of(window.state()),
          Text.ofKeys(window.keys(), keyText),
          window.keyCount(),
          TimeUnit.NANOSECONDS.toMillis(window.ageNanos()),
          window.lingered(),
          window.healable(),
          SiteText.of(window.site()));
    }
  }

  static ConnectionRecord of(ConnectionView view, KeyText keyText) {
    return new ConnectionRecord(
        view.client().id(),
        ClientRecord.of(view.client()),
        view.server(),
        view.database(),
        view.inMulti(),
        view.observed(),
        view.windows().stream().map(window -> WindowRecord.of(window, keyText)).toList());
  }
}
