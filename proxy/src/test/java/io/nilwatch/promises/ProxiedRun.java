package io.nilwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RedisServer;
import io.nilwatch.note.Notes;
import io.nilwatch.note.Opening;
import io.nilwatch.promises.DirectRun.Effect;
import io.nilwatch.promises.DirectRun.Recording;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** Runs a program through the proxy, up to the first byte that differs from the recording. */
final class ProxiedRun extends Run {
  private static final int CUT_PAUSE_MICROS = 150;

  static final String LEAKING_SITE = "add:1";

  private final Duration patience;
  private final boolean agent;
  private int leases = 1;

  ProxiedRun(RedisServer server, int port, Duration patience, long lifeMillis, boolean agent)
      throws IOException {
    super(server, port, patience, lifeMillis);
    this.agent = agent;
    this.patience = patience;
    for (Wire wire : wires) {
      probe(wire);
    }
  }

  private void probe(Wire wire) throws IOException {
    if (agent) {
      wire.send(Opening.PROBE);
      assertThat(read(wire, Opening.ANSWER)).isEqualTo(Opening.ANSWER);
    }
  }

  private String noteFor(Line line) {
    if (!agent || line.words().isEmpty()) {
      return "";
    }
    boolean leaks =
        line.is("WATCH")
            && line.words().stream().skip(1).allMatch(it -> it.startsWith(Mode.DECLARED));
    int lease = leaks ? ++leases : 1;
    return Notes.encode("c1 l%d t%d %s".formatted(lease, lease, LEAKING_SITE));
  }

  Optional<Difference> compare(Program program, Recording direct) throws IOException {
    for (int i = 0; i < program.steps().size(); i++) {
      Optional<Difference> difference = compare(program, i, direct.effects().get(i));
      if (difference.isPresent()) {
        requireOnTime();
        return difference;
      }
    }
    for (int connection = 0; connection < wires.size(); connection++) {
      String surplus = wires.get(connection).drain();
      if (!surplus.isEmpty()) {
        return Optional.of(new Difference(program, Program.nameOf(connection), "", surplus));
      }
    }
    Map<String, String> data = data();
    return data.equals(direct.data())
        ? Optional.empty()
        : Optional.of(new Difference(program, "the data", "" + direct.data(), "" + data));
  }

  private Optional<Difference> compare(Program program, int index, Effect effect)
      throws IOException {
    Step step = program.steps().get(index);
    Program soFar = program.with(program.steps().subList(0, index + 1));
    String outside;
    try {
      outside = start(step);
    } catch (SocketException e) {
      return Optional.of(new Difference(soFar, "sending", "accepted", e.toString()));
    }
    // The step's own connection first, since a refusal there changes what the others get.
    for (int i = 0; i <= wires.size(); i++) {
      int connection = (Math.max(0, step.connection()) + i) % (wires.size() + 1);
      String expected = effect.received().get(connection);
      String actual = connection < wires.size() ? read(wires.get(connection), expected) : outside;
      if (!actual.equals(expected)) {
        return Optional.of(new Difference(soFar, Program.nameOf(connection), expected, actual));
      }
    }
    if (effect.blocked() > 0 && !eventually(patience, () -> blockedClients() == effect.blocked())) {
      return Optional.of(new Difference(soFar, "the server", "a blocked client", "none"));
    }
    if (step instanceof Step.Hangup) {
      reconnect(step.connection());
      probe(wires.get(step.connection()));
    }
    return Optional.empty();
  }

  private static String read(Wire wire, String expected) throws IOException {
    StringBuilder bytes = new StringBuilder();
    String actual = "";
    while (actual.length() < expected.length() && expected.startsWith(actual)) {
      actual = normalised(bytes.append(wire.next()).toString());
    }
    return actual;
  }

  @Override
  void send(Step.Send step) throws IOException {
    StringBuilder pending = new StringBuilder();
    for (Line line : step.lines()) {
      pending.append(noteFor(line)).append(line.bytes());
      if (line.pauseMillis() > 0) {
        sendInPieces(step, pending.toString());
        pending.setLength(0);
        pause(line.pauseMillis() * 1000);
      }
    }
    sendInPieces(step, pending.toString());
  }

  /** Now and then a command stays half sent for long enough that a release falls due. */
  private void sendInPieces(Step.Send step, String bytes) throws IOException {
    Random random = new Random(step.cutSeed());
    int from = 0;
    for (int cuts = step.cutSeed() == 0 ? 0 : 3; cuts > 0 && from < bytes.length() - 1; cuts--) {
      int to = from + 1 + random.nextInt(bytes.length() - from - 1);
      write(step.connection(), bytes.substring(from, to));
      pause(random.nextInt(30) == 0 ? 14_000 : CUT_PAUSE_MICROS);
      from = to;
    }
    write(step.connection(), bytes.substring(from));
  }

  @Override
  void pause(int micros) {
    Wire.sleepMicros(micros);
  }
}
