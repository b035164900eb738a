package io.nilwatch.fleet;

import io.nilwatch.event.SidecarName;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The other members, learnt from their messages. There is no heartbeat, which would cost Redis the
 * square of their number: a member is missing once it has left a request unanswered.
 */
final class Members {
  static final int MAX = 4096;

  /** Far longer than a message stays fresh, so none of a forgotten member's can be replayed. */
  private static final long FORGOTTEN_AFTER = TimeUnit.MINUTES.toNanos(5);

  /** What a member's latest message showed, and whether it has left a request unanswered since. */
  private static final class Known {
    final SidecarName name;
    final String release;
    final boolean hasLeft;
    final boolean incompatible;
    final long number;
    final long heardAt;
    boolean missing;
    long missingSince;

    Known(Message latest, long number, long heardAt) {
      name = latest.name();
      release = latest.release();
      hasLeft = latest.body() instanceof Message.Goodbye;
      incompatible = latest.body() instanceof Message.Unreadable;
      this.number = number;
      this.heardAt = heardAt;
    }

    Member at(long now) {
      Member.Status status = missing ? Member.Status.MISSING : Member.Status.PRESENT;
      return new Member(
          name, release, incompatible ? Member.Status.INCOMPATIBLE : status, now - heardAt);
    }
  }

  /** Least recently heard first. */
  private final Map<UUID, Known> known = new LinkedHashMap<>();

  /** False for a message that has been heard before, or a later one of whose sender has. */
  boolean onMessage(UUID sender, long number, Message message, long now) {
    Known earlier = known.get(sender);
    if (earlier != null && number <= earlier.number) {
      return false;
    }
    known.remove(sender);
    known.put(sender, new Known(message, number, now));
    if (known.size() > MAX) {
      known.remove(known.keySet().iterator().next());
    }
    return true;
  }

  /** Whether this member has restarted without a goodbye, and so was counted already. */
  boolean hasPredecessor(UUID sender, SidecarName name) {
    return known.entrySet().stream()
        .filter(other -> !other.getKey().equals(sender) && !other.getValue().hasLeft)
        .anyMatch(other -> !other.getValue().missing && other.getValue().name.equals(name));
  }

  /** Returns whether every member that was there when it was sent has answered a request. */
  boolean onRoundOver(Set<UUID> answered, long sentAt, long now) {
    known
        .values()
        .removeIf(member -> member.missing && now - member.missingSince > FORGOTTEN_AFTER);
    known.forEach(
        (id, member) -> {
          if (!answered.contains(id) && !member.missing && sentAt - member.heardAt > 0) {
            member.missing = true;
            member.missingSince = now;
          }
        });
    return listed().noneMatch(member -> member.missing);
  }

  /** One that has restarted is there under its new id. */
  private Stream<Known> listed() {
    Set<SidecarName> present = new HashSet<>();
    known.values().stream()
        .filter(member -> !member.missing)
        .forEach(member -> present.add(member.name));
    return known.values().stream()
        .filter(member -> !member.hasLeft && !(member.missing && present.contains(member.name)));
  }

  List<Member> list(long now) {
    return listed().map(member -> member.at(now)).toList();
  }
}
