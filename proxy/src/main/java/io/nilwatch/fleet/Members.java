package io.nilwatch.fleet;

import io.nilwatch.event.SidecarName;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The other members, learnt from their messages. There is no heartbeat, which would cost Redis the
 * square of their number: a member is missing once it has left a request unanswered.
 */
final class Members {
  static final int MAX = 4096;

  private static final long GIVEN_UP_AFTER = TimeUnit.MINUTES.toNanos(5);

  /** What a member's latest message showed, and what has become of it since. */
  private static final class Known {
    final SidecarName name;
    final String release;
    final boolean hasLeft;
    final boolean incompatible;
    final long number;
    final long firstHeardAt;
    final long heardAt;
    boolean missing;
    boolean gone;

    /** If it is missing or gone: by when it was. */
    long absentSince;

    Known(Message latest, long number, long now, @Nullable Known earlier) {
      name = latest.name();
      release = latest.release();
      hasLeft = latest.body() instanceof Message.Goodbye || (earlier != null && earlier.hasLeft);
      incompatible = latest.body() instanceof Message.Unreadable;
      this.number = number;
      firstHeardAt = earlier == null ? now : earlier.firstHeardAt;
      heardAt = now;
      gone = hasLeft;
      absentSince = now;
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
    known.put(sender, new Known(message, number, now, earlier));
    if (known.size() > MAX) {
      known.remove(known.keySet().iterator().next());
    }
    return true;
  }

  /** Whether this member has restarted without a goodbye, and so was counted already. */
  boolean hasPredecessor(UUID sender, SidecarName name) {
    return known.entrySet().stream()
        .filter(other -> !other.getKey().equals(sender) && !other.getValue().gone)
        .anyMatch(other -> !other.getValue().missing && other.getValue().name.equals(name));
  }

  /** Returns whether every member that was there when it was sent has answered a request. */
  boolean onRoundOver(Set<UUID> answered, long sentAt, long now) {
    Map<SidecarName, Long> startedAt = new HashMap<>();
    known.forEach(
        (id, member) -> {
          if (answered.contains(id) || sentAt - member.heardAt <= 0) {
            startedAt.merge(member.name, member.firstHeardAt, (a, b) -> a - b > 0 ? a : b);
          } else if (!member.missing && !member.gone) {
            member.missing = true;
            member.absentSince = now;
          }
        });
    for (Known member : listed().filter(one -> one.missing).toList()) {
      // Of two that were heard side by side, neither is the other's restart.
      Long namesake = startedAt.get(member.name);
      if (namesake != null && namesake - member.heardAt > 0) {
        member.gone = true;
        member.absentSince = namesake;
      }
      member.gone |= now - member.absentSince > GIVEN_UP_AFTER;
    }
    return listed().noneMatch(member -> member.missing);
  }

  private Stream<Known> listed() {
    return known.values().stream().filter(member -> !member.gone);
  }

  List<Member> list(long now) {
    return listed().map(member -> member.at(now)).toList();
  }

  List<FleetView.Gone> gone(long now) {
    return known.values().stream()
        .filter(member -> member.gone)
        .map(member -> new FleetView.Gone(member.name, now - member.absentSince))
        .sorted(Comparator.comparingLong(FleetView.Gone::agoNanos))
        .toList();
  }
}
