package io.nilwatch.telemetry;

import io.nilwatch.event.Advice;
import io.nilwatch.redaction.KeyText;
import java.util.List;

/**
 * What to do about a window that aborted a transaction naming none of its keys.
 *
 * @param client who opened the window
 * @param lastCommands what they sent under it
 * @param fix the change to the application
 * @param text the fix and where to read of healing, in one line
 */
public record AdviceRecord(
    String keyPattern, ClientRecord client, List<String> lastCommands, String fix, String text) {
  /** It names no glob, since only the application's code shows whether healing a key is safe. */
  public static final String HEALING =
      "If the fix must wait, read in docs/leaks.md when --heal or --heal-at-once is safe.";

  /** The text is always made here, because that of a 0.2.0 member may end in a flag. */
  public AdviceRecord {
    text = fix + " " + HEALING;
  }

  List<String> name() {
    return List.of("advice", keyPattern, String.valueOf(SiteText.lineOf(client.site())));
  }

  static AdviceRecord of(Advice advice, KeyText keyText) {
    String pattern = keyText.pattern(advice.key());
    ClientRecord client = ClientRecord.of(advice.opener().client(), advice.site());
    List<String> commands = Text.ofSteps(advice.opener().commands(), keyText::show);
    String fix =
        ("If client %s leaked its WATCH on %s%s, add the missing UNWATCH%s. That watch aborted [%s],"
                + " which names none of its keys; a guard on a lock key looks the same.")
            .formatted(
                client.logText(),
                pattern,
                SiteText.place(" at ", client.site()),
                commands.isEmpty() ? "" : " after [" + String.join("; ", commands) + "]",
                Text.ofTransaction(advice.transaction(), keyText));
    return new AdviceRecord(pattern, client, commands, fix, "");
  }
}
