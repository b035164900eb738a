package io.nilwatch.telemetry;

import io.nilwatch.command.Key;
import io.nilwatch.event.Advice;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.PeersHeard;
import io.nilwatch.event.SidecarName;
import io.nilwatch.event.Writer;
import io.nilwatch.redaction.KeyText;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One aborted {@code EXEC}, escaped and redacted. The span, the metrics and the log line are views
 * of it, and its components are the fields of {@code /api/conflicts}.
 *
 * @param keyWatchedMillis from the attempt's first {@code WATCH} to that of the key; negative if an
 *     earlier one was left open
 * @param fleetTime the time on the fleet's clock, fixed once so that every member sorts alike
 * @param fix which field to move out, if the writer and the loser used different ones
 * @param leakSite the line of a watch that other work left behind; the client's is then the
 *     victim's
 */
public record ConflictRecord(
    String id,
    String time,
    String instance,
    String service,
    String reply,
    @Nullable String key,
    @Nullable String keyPattern,
    String certainty,
    String cause,
    @Nullable WriterRecord writer,
    @Nullable String peersHeard,
    List<String> watched,
    int watchedCount,
    boolean lingered,
    int attempt,
    double windowMillis,
    @Nullable Double keyWatchedMillis,
    String server,
    int database,
    ClientRecord client,
    @Nullable AdviceRecord advice,
    String traceId,
    @Nullable String leakSite,
    @Nullable String fleetTime,
    @Nullable List<String> fieldsRead,
    @Nullable String fix) {
  /** Makes ids differ between sidecars and between restarts. */
  public static final String PROCESS = UUID.randomUUID().toString().substring(24);

  private static final AtomicLong MADE = new AtomicLong();

  static final String NIL = "nil";

  /** The client got an error, because an orphaned window may have been its guard. */
  static final String REFUSED = "refused";

  /**
   * The write that caused the abort.
   *
   * @param afterMillis from the attempt's first {@code WATCH} to the write's reply, without any
   *     wait for a turn
   * @param traceId the trace that the write was part of, if that is known
   */
  public record WriterRecord(
      @Nullable String name,
      String address,
      String command,
      String certainty,
      double afterMillis,
      String instance,
      String service,
      @Nullable String traceId,
      @Nullable String site,
      @Nullable List<String> fields) {
    static WriterRecord of(
        Writer writer, LoopAttempt attempt, SidecarName self, @Nullable List<String> fields) {
      SidecarName sidecar = Objects.requireNonNullElse(writer.peer(), self);
      String traceparent = writer.traceparent();
      return new WriterRecord(
          Text.ofClient(writer.client().name()),
          KeyText.printable(writer.client().address()),
          KeyText.printable(writer.command()),
          Text.of(writer.certainty()),
          millisInto(attempt, writer.answeredAt()),
          KeyText.printable(sidecar.instance()),
          KeyText.printable(sidecar.service()),
          traceparent == null ? null : traceparent.split("-", -1)[1],
          SiteText.of(writer.site()),
          fields);
    }

    /** A peer's clients are often named after their pod, and pods come and go. */
    String nameFor(String cause) {
      return cause.equals(Text.of(Cause.PEER_WRITE))
          ? service
          : Objects.requireNonNullElse(name, ClientRecord.hostOf(address));
    }
  }

  static ConflictRecord of(
      SidecarName self,
      Conflict conflict,
      String reply,
      String traceId,
      KeyText keyText,
      long fleetAheadMillis) {
    LoopAttempt attempt = conflict.attempt();
    Key key = conflict.key();
    Writer writer = conflict.writer();
    Advice advice = conflict.advice();
    String time = Text.ofNanoTime(attempt.endedAt());
    PeersHeard heard = conflict.peersHeard();
    List<String> watched = Text.ofKeys(attempt.watched(), keyText);
    // Looking for secrets is the dearest part of a record, so the key is not shown a second time.
    int place = key == null ? -1 : attempt.watched().subList(0, watched.size()).indexOf(key);
    FieldText fields = FieldText.of(conflict, keyText);
    return new ConflictRecord(
        PROCESS + "-" + MADE.incrementAndGet(),
        time,
        self.instance(),
        self.service(),
        reply,
        key == null ? null : place < 0 ? keyText.show(key) : watched.get(place),
        key == null ? null : keyText.pattern(key),
        Text.of(conflict.certainty()),
        Text.of(conflict.cause()),
        writer == null ? null : WriterRecord.of(writer, attempt, self, fields.written()),
        heard == null ? null : Text.of(heard),
        watched,
        attempt.watched().size(),
        conflict.lingered(),
        attempt.number(),
        millis(attempt.length()),
        key == null ? null : millisInto(attempt, conflict.keyWatchedAt()),
        attempt.server(),
        attempt.database(),
        ClientRecord.of(attempt.client(), conflict.site()),
        advice == null ? null : AdviceRecord.of(advice, keyText),
        traceId,
        SiteText.of(conflict.leakSite()),
        fleetAheadMillis == 0 ? time : Instant.parse(time).plusMillis(fleetAheadMillis).toString(),
        fields.read(),
        fields.fix());
  }

  /** This and the next three are the names that the summary counts it under. */
  public String countedPattern() {
    return Objects.requireNonNullElse(keyPattern, ConflictKind.UNKNOWN);
  }

  public @Nullable String countedWriter() {
    return writer == null ? null : writer.nameFor(cause);
  }

  public String countedWriterService() {
    return ConflictKind.writerService(writer == null ? null : writer.service, cause, peersHeard);
  }

  public @Nullable String countedSite() {
    return SiteText.lineOf(client.site());
  }

  @Nullable String lines() {
    return SiteText.conflict(client.site(), writer == null ? null : writer.site, leakSite);
  }

  String logLine() {
    StringBuilder line = new StringBuilder(reply).append(" EXEC key=");
    line.append(key == null ? "unknown" : Text.quoted(key));
    String lines = lines();
    if (lines != null) {
      line.append(" lines=").append(Text.quoted(lines));
    }
    line.append(" cause=").append(cause).append(" certainty=").append(certainty);
    if (writer != null) {
      line.append(" writer=").append(ClientRecord.logText(writer.name, writer.address));
      line.append(" command=").append(Text.quoted(writer.command));
      appendFields(" fields=", writer.fields, line);
      if (cause.equals(Text.of(Cause.PEER_WRITE))) {
        line.append(" writer_instance=").append(Text.quoted(writer.instance));
        line.append(" writer_service=").append(Text.quoted(writer.service));
      }
    } else if (peersHeard != null) {
      line.append(" peers_heard=").append(peersHeard);
    }
    appendFields(" fields_read=", fieldsRead, line);
    if (lingered) {
      line.append(" lingered=true");
    }
    line.append(" attempt=").append(attempt).append(" client=").append(client.logText());
    line.append(" trace=").append(traceId);
    return fix == null ? line.toString() : line.append(" fix: ").append(fix).toString();
  }

  private static void appendFields(
      String label, @Nullable List<String> fields, StringBuilder line) {
    if (fields != null) {
      line.append(label).append(String.join(",", fields.stream().map(Text::quoted).toList()));
    }
  }

  private static double millisInto(LoopAttempt attempt, long time) {
    return millis(
        time - attempt.watchedAt() - attempt.turnWait().within(attempt.watchedAt(), time));
  }

  static double millis(long nanos) {
    return Math.round(nanos / 1e3) / 1e3;
  }
}
