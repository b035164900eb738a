package io.nilwatch.admin;

import static java.util.Comparator.comparing;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.nilwatch.event.SidecarName;
import io.nilwatch.fleet.FleetView;
import io.nilwatch.fleet.Member;
import io.nilwatch.redaction.KeyText;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Whom an answer speaks for: the fields of {@code /api/fleet}, and of {@code fleet} in an answer
 * with {@code scope=fleet}.
 *
 * @param members by service and instance
 * @param missing how many sidecars the answer leaves out; some may never have told their names
 * @param trimmed whether a member left out its lesser entries to fit its share of the answer
 * @param problem why the members could not be asked just now
 * @param ageMillis how long ago they were asked
 */
public record FleetRecord(
    boolean enabled,
    List<MemberRecord> members,
    int missing,
    boolean trimmed,
    @Nullable String problem,
    long ageMillis) {

  /**
   * One sidecar.
   *
   * @param status self, present, missing, incompatible or unreadable
   * @param silentMillis how long it had not been heard
   */
  public record MemberRecord(
      String instance, String service, String version, String status, long silentMillis) {
    public boolean answered() {
      return status.equals("self") || status.equals("present");
    }
  }

  static FleetRecord alone(SidecarName self, String version) {
    MemberRecord only = new MemberRecord(self.instance(), self.service(), version, "self", 0);
    return new FleetRecord(false, List.of(only), 0, false, null, 0);
  }

  /**
   * @param heard the sender of each part that is in the answer; two sidecars may share a name
   * @param unreadable the sender of each part that is not
   */
  static FleetRecord of(
      FleetView view, List<SidecarName> heard, List<SidecarName> unreadable, boolean trimmed) {
    List<SidecarName> heardLeft = new ArrayList<>(heard);
    List<SidecarName> unreadableLeft = new ArrayList<>(unreadable);
    List<MemberRecord> members = new ArrayList<>();
    for (Member member : view.members()) {
      String status = member.status().name().toLowerCase(Locale.ROOT);
      if (member.status() == Member.Status.PRESENT && !heardLeft.remove(member.name())) {
        status = unreadableLeft.remove(member.name()) ? "unreadable" : "missing";
      }
      members.add(
          new MemberRecord(
              KeyText.printable(member.name().instance()),
              KeyText.printable(member.name().service()),
              KeyText.printable(member.release()),
              status,
              NANOSECONDS.toMillis(member.silentNanos())));
    }
    members.sort(comparing(MemberRecord::service).thenComparing(MemberRecord::instance));
    int named = (int) members.stream().filter(member -> !member.answered()).count();
    int missing = Math.max(named, view.unanswered() + unreadable.size());
    return new FleetRecord(true, members, missing, trimmed, view.problem(), 0);
  }

  FleetRecord asTrimmed() {
    return new FleetRecord(enabled, members, missing, true, problem, ageMillis);
  }

  FleetRecord aged(long millis, @Nullable String problemNow) {
    return new FleetRecord(enabled, members, missing, trimmed, problemNow, millis);
  }
}
