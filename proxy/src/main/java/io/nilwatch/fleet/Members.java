package io.nilwatch.fleet;

import io.nilwatch.attribution.SidecarName;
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

  private static final class Known {
    Message latest;
    long number;
    long heardAt;
    boolean missing;
    long missingSince;

    Known(Message first) {
      latest = first;
    }

    boolean hasLeft() {
      return latest.body() instanceof Message.Goodbye;
    }
  }

  /** Least recently heard first. */
  private final Map<UUID, Known> known = new LinkedHashMap<>();

  /** False for a message that has been heard before, or a later one of whose sender has. */
  boolean onMessage(UUID sender, long number, Message message, long now) {
    Known member = known.get(sender);
    if (member != null && number <= member.number) {
      return false;
    }
    known.remove(sender);
    member = member == null ? new Known(message) : member;
    boolean telling =
        message.body() instanceof Message.Goodbye || message.body() instanceof Message.Unreadable;
    member.latest =
        new Message(
            message.name(),
            message.release(),
            0,
            0,
            telling ? message.body() : new Message.Hello());
    member.number = number;
    member.heardAt = now;
    member.missing = false;
    known.put(sender, member);
    if (known.size() > MAX) {
      known.remove(known.keySet().iterator().next());
    }
    return true;
  }

  /** Whether this member has restarted without a goodbye, and so was counted already. */
  boolean hasPredecessor(UUID sender, SidecarName name) {
    return known.entrySet().stream()
        .filter(other -> !other.getKey().equals(sender) && !other.getValue().hasLeft())
        .anyMatch(
            other -> !other.getValue().missing && other.getValue().latest.name().equals(name));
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
        .forEach(member -> present.add(member.latest.name()));
    return known.values().stream()
        .filter(
            member ->
                !member.hasLeft() && !(member.missing && present.contains(member.latest.name())));
  }

  List<Member> list(long now) {
    return listed()
        .map(
            member ->
                new Member(
                    member.latest.name(),
                    member.latest.release(),
                    statusOf(member),
                    now - member.heardAt))
        .toList();
  }

  private static Member.Status statusOf(Known member) {
    if (member.latest.body() instanceof Message.Unreadable) {
      return Member.Status.INCOMPATIBLE;
    }
    return member.missing ? Member.Status.MISSING : Member.Status.PRESENT;
  }
}
