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
import java.util.Objects;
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
 * @param gone the latest few that went within the answer's range, which lacks what they saw
 * @param withoutTurns in a summary, the members that race for a key whose queue they do not join
 */
public record FleetRecord(
    boolean enabled,
    List<MemberRecord> members,
    int missing,
    boolean trimmed,
    @Nullable String problem,
    long ageMillis,
    List<GoneRecord> gone,
    int goneCount,
    List<WithoutTurns> withoutTurns) {
  private static final int GONE_NAMED = 10;

  /** A proxy of 0.2.0 sends neither list. */
  public FleetRecord {
    gone = Objects.requireNonNullElse(gone, List.of());
    withoutTurns = Objects.requireNonNullElse(withoutTurns, List.of());
  }

  /** A sidecar that stopped, restarted or has long been missing. */
  public record GoneRecord(String instance, String service, long agoMillis) {
    static GoneRecord of(FleetView.Gone gone) {
      return new GoneRecord(
          KeyText.printable(gone.name().instance()),
          KeyText.printable(gone.name().service()),
          NANOSECONDS.toMillis(gone.agoNanos()));
    }
  }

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
    return new FleetRecord(false, List.of(only), 0, false, null, 0, List.of(), 0, List.of());
  }

  /**
   * @param heard the sender of each part that is in the answer; two sidecars may share a name
   * @param unreadable the sender of each part that is not
   */
  static FleetRecord of(
      FleetView view,
      List<SidecarName> heard,
      List<SidecarName> unreadable,
      boolean trimmed,
      long rangeMillis) {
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
    List<FleetView.Gone> gone =
        view.gone().stream()
            .filter(one -> NANOSECONDS.toMillis(one.agoNanos()) <= rangeMillis)
            .toList();
    List<GoneRecord> latest = gone.stream().limit(GONE_NAMED).map(GoneRecord::of).toList();
    return new FleetRecord(
        true, members, missing, trimmed, view.problem(), 0, latest, gone.size(), List.of());
  }

  /** Whether the fleet was asked, and nobody else is in it. */
  public boolean isAlone() {
    return members.size() == 1 && missing == 0 && problem == null;
  }

  FleetRecord with(List<WithoutTurns> racing) {
    return new FleetRecord(
        enabled, members, missing, trimmed, problem, ageMillis, gone, goneCount, racing);
  }

  FleetRecord asTrimmed() {
    return new FleetRecord(
        enabled, members, missing, true, problem, ageMillis, gone, goneCount, withoutTurns);
  }

  FleetRecord aged(long millis, @Nullable String problemNow) {
    return new FleetRecord(
        enabled, members, missing, trimmed, problemNow, millis, gone, goneCount, withoutTurns);
  }
}
