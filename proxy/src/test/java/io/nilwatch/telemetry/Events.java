package io.nilwatch.telemetry;

import io.nilwatch.Rig;
import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.event.Advice;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.Healing;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.event.SidecarName;
import io.nilwatch.event.Writer;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.BriefCommand;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.RecentCommands.Opener;
import io.nilwatch.session.TurnWait;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;

/**
 * Events as the relay makes them. Attempt n starts (n - 1) * 10 ms into its loop and takes 4 ms.
 */
public final class Events {
  static final long MILLI = 1_000_000;
  static final SidecarName SELF = new SidecarName("pod-1", "shop");
  static final KeyText KEY_TEXT = new KeyText(List.of(), List.of());
  static final Client CLIENT = new Client(1, "127.0.0.1:5001", "checkout", "jedis");
  static final Map<String, String> NO_EXPORT = Map.of("OTEL_TRACES_EXPORTER", "none");

  static final TurnSummary NO_TURNS =
      new TurnSummary(false, new TurnSummary.Counts(0, 0, 0, 0, 0, 0), List.of(), List.of());

  private Events() {}

  public static Telemetry start() {
    return start(NO_EXPORT, line -> {});
  }

  static Telemetry start(Map<String, String> environment, Consumer<String> log) {
    Telemetry telemetry = unstarted(environment, log);
    telemetry.start();
    return telemetry;
  }

  static Telemetry unstarted(Map<String, String> environment, Consumer<String> log) {
    return new Telemetry(
        new TelemetryStore(SELF, KEY_TEXT, List.of(), false),
        environment,
        LogFormat.TEXT,
        LogScope.ALL,
        log);
  }

  static TelemetryStore store(LongSupplier epochMillis) {
    return new TelemetryStore(SELF, KEY_TEXT, List.of(), false, epochMillis);
  }

  static RetryLoop loop(String traceparent) {
    return RetryLoop.start(traceparent, System.nanoTime(), null);
  }

  static LoopAttempt attempt(RetryLoop loop, int number, String key) {
    long watchedAt = loop.startedAt() + (number - 1) * 10 * MILLI;
    return new LoopAttempt(
        loop,
        number,
        CLIENT,
        "redis:6379",
        3,
        List.of(Key.utf8(key)),
        watchedAt,
        watchedAt + 4 * MILLI,
        TurnWait.NONE);
  }

  /** One on {@code cart:7}, with its times in milliseconds since the start of the loop. */
  static LoopAttempt waited(
      RetryLoop loop, int number, int from, int until, int watched, int ended) {
    long zero = loop.startedAt();
    return new LoopAttempt(
        loop,
        number,
        CLIENT,
        "redis:6379",
        3,
        List.of(Key.utf8("cart:7")),
        zero + watched * MILLI,
        zero + ended * MILLI,
        new TurnWait(zero + from * MILLI, zero + until * MILLI));
  }

  static LoopEnd committed(LoopAttempt last) {
    long wasted = (last.number() - 1) * 10 * MILLI;
    return new LoopEnd(last, LoopEnd.Result.COMMITTED, last.number(), wasted);
  }

  static LoopEnd abandoned(LoopAttempt last) {
    long wasted = last.endedAt() - last.loop().startedAt();
    return new LoopEnd(last, LoopEnd.Result.ABANDONED, last.number(), wasted);
  }

  /** An outsider has written the attempt's key. */
  static Conflict conflict(LoopAttempt attempt) {
    return conflict(attempt, null, null);
  }

  /** With advice, the window has lingered. */
  static Conflict conflict(LoopAttempt attempt, Writer writer, Advice advice) {
    Cause cause =
        writer == null
            ? Cause.EXTERNAL_WRITE
            : writer.peer() == null ? Cause.LOCAL_WRITE : Cause.PEER_WRITE;
    Key key = attempt.watched().get(0);
    return new Conflict(
        attempt,
        key,
        Certainty.CONFIRMED,
        cause,
        writer,
        advice != null,
        advice,
        null,
        attempt.watchedAt(),
        null,
        null,
        Fields.NONE,
        Fields.NONE);
  }

  static Writer writer(Client client, String command, long sentAt) {
    return new Writer(
        client,
        command,
        sentAt,
        sentAt + MILLI,
        Certainty.CONFIRMED,
        null,
        null,
        false,
        null,
        Fields.UNKNOWN);
  }

  public static Conflict conflict(String key) {
    return conflict(attempt(loop(null), 1, key));
  }

  public static Conflict conflict(String key, long nanosAgo) {
    return conflict(attempt(RetryLoop.start(null, System.nanoTime() - nanosAgo, null), 1, key));
  }

  /** Has so many conflicts recorded, on the key that each one's number gives. */
  public static void lose(Telemetry telemetry, int times, IntFunction<String> key) {
    long before = telemetry.store().summary().totals().explained();
    for (int i = 0; i < times; i++) {
      telemetry.emit(Event.TransactionEnded.of(Outcome.CONFLICT, true));
      telemetry.emit(conflict(key.apply(i), 5 * MILLI));
    }
    Rig.patiently().until(() -> telemetry.store().summary().totals().explained() == before + times);
  }

  /** Gives each list of a new telemetry's summary entries on so many key patterns. */
  public static void fill(Telemetry telemetry, int patterns) {
    Writer writer = writer(CLIENT, "SET", 0);
    for (int i = 0; i < patterns; i++) {
      String name = word(i) + ":1";
      Key key = Key.utf8(name);
      telemetry.emit(new Finding(Rule.CROSS_SLOT, key, CLIENT, List.of(), "Tag.", null, false));
      telemetry.emit(healing("order:1", name, true));
      telemetry.emit(conflict(attempt(loop(null), 1, name), writer, advice("order:1", name)));
    }
    Rig.patiently().until(() -> telemetry.store().summary().totals().explained() == patterns);
  }

  static void count(TelemetryStore store, Conflict conflict) {
    store.count(
        ConflictKind.of(SELF, conflict, KEY_TEXT),
        ConflictRecord.of(SELF, conflict, ConflictRecord.NIL, "trace", KEY_TEXT, 0));
  }

  /** In database 0. The writing client is named after its pod. */
  static ConflictKind peerWrite(String key, String service, String instance) {
    LoopAttempt attempt =
        new LoopAttempt(
            loop(null), 1, CLIENT, "redis:6379", 0, List.of(Key.utf8(key)), 0, 0, TurnWait.NONE);
    Client client = new Client(0, "127.0.0.1:1", "rq@" + instance, null);
    SidecarName peer = new SidecarName(instance, service);
    Writer writer =
        new Writer(
            client, "SET", 0, 0, Certainty.CONFIRMED, peer, null, false, null, Fields.UNKNOWN);
    return ConflictKind.of(SELF, conflict(attempt, writer, null), KEY_TEXT);
  }

  /** The writing client is named after its pod. */
  public static ConflictRecord peerConflict(String key, String service, String instance) {
    ConflictRecord.WriterRecord writer =
        new ConflictRecord.WriterRecord(
            "rq@" + instance,
            "127.0.0.1:1",
            "SET",
            "confirmed",
            1,
            instance,
            service,
            null,
            null,
            null);
    return new ConflictRecord(
        "id",
        "2030-01-01T00:00:00Z",
        SELF.instance(),
        SELF.service(),
        "nil",
        key,
        KEY_TEXT.pattern(Key.utf8(key)),
        "confirmed",
        "peer_write",
        writer,
        "all",
        List.of(key),
        1,
        false,
        1,
        2,
        0.0,
        "redis:6379",
        0,
        ClientRecord.of(CLIENT),
        null,
        "trace",
        null,
        null,
        null,
        null);
  }

  /** A lingering window on the keys has aborted a write to another. */
  static Advice advice(String written, String... keys) {
    return new Advice(
        Key.utf8(keys[0]),
        new Opener(CLIENT, List.of(new BriefCommand("WATCH", Key.utf8(keys[0]), keys.length > 1))),
        List.of(new BriefCommand("SET", Key.utf8(written), false)),
        null);
  }

  static Healing healing(String written, String key, boolean changed) {
    return new Healing(
        CLIENT,
        List.of(Key.utf8(key)),
        changed,
        List.of(new BriefCommand("SET", Key.utf8(written), false)),
        null);
  }

  /** A different all-letter word for each number, which no pattern folds. */
  static String word(int number) {
    StringBuilder word = new StringBuilder();
    Integer.toString(number).chars().forEach(digit -> word.append((char) (digit - '0' + 'a')));
    return word.toString();
  }
}
