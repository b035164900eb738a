package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;

import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.HotSpot;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A writer's conflicts over all keys, or those of one cause that names no writer.
 *
 * @param name as a culprit's {@code writer}; in the fleet's summary, the service
 * @param service as {@code writerService} in the contention
 * @param cause only where no writer is named
 * @param keyPattern that of its most frequent write, like the command
 * @param others whether it has caused conflicts with another command or on another pattern
 */
public record HotWriter(
    @Nullable String name,
    String service,
    @Nullable String cause,
    long conflicts,
    String keyPattern,
    @Nullable String command,
    boolean others,
    String lastSeen) {

  /** One for each of the spot's culprits. */
  static Stream<HotWriter> of(HotSpot spot) {
    return spot.culprits().stream().map(culprit -> of(culprit, spot.keyPattern()));
  }

  static HotWriter of(Culprit culprit, String keyPattern) {
    return new HotWriter(
        culprit.writer(),
        ConflictKind.writerService(culprit.service(), culprit.cause(), culprit.peersHeard()),
        culprit.writer() == null ? culprit.cause() : null,
        culprit.conflicts(),
        keyPattern,
        culprit.command(),
        false,
        culprit.lastSeen());
  }

  /** Adds up the parts of each writer, its most frequent write first. */
  static List<HotWriter> hottest(Stream<HotWriter> parts, int most) {
    List<HotWriter> writes =
        Groups.greatest(
            parts,
            one -> Arrays.asList(one.writer(), one.keyPattern, one.command),
            HotWriter::plus,
            comparingLong(HotWriter::conflicts),
            Integer.MAX_VALUE);
    return Groups.greatest(
        writes.stream(),
        HotWriter::writer,
        HotWriter::plus,
        comparingLong(HotWriter::conflicts).thenComparing(HotWriter::lastSeen, Text.BY_TIME),
        most);
  }

  /** Members know each other's writers by service alone, so the fleet adds them up by that. */
  HotWriter asOfService() {
    return name == null
        ? this
        : new HotWriter(service, service, null, conflicts, keyPattern, command, others, lastSeen);
  }

  private List<@Nullable String> writer() {
    return Arrays.asList(name, service, cause);
  }

  private HotWriter plus(HotWriter other) {
    boolean same = keyPattern.equals(other.keyPattern) && Objects.equals(command, other.command);
    return new HotWriter(
        name,
        service,
        cause,
        conflicts + other.conflicts,
        keyPattern,
        command,
        others || other.others || !same,
        Text.laterOf(lastSeen, other.lastSeen));
  }
}
