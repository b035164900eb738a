package io.nilwatch.doctor;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;

/**
 * Whether one feature will work on one server.
 *
 * @param detail whole sentences, safe to print
 * @param rights the ACL rules that it lacks, if they would make it work
 */
record Feature(String name, Status status, String detail, List<String> rights) {
  /** Only {@link #NO} is a failure. */
  enum Status {
    YES,
    /** Nothing is missing, but the proof could not be made. */
    LIKELY,
    NO,
    /** The settings do not ask for it. */
    OFF,
    UNKNOWN;

    String text() {
      return this == NO ? "NO" : name().toLowerCase(Locale.ROOT);
    }
  }

  static Feature of(String name, Status status, String detail) {
    return new Feature(name, status, detail, List.of());
  }

  static Feature works(String name) {
    return of(name, Status.YES, "");
  }

  static Feature needsRights(String name, String loss, List<String> rights) {
    return new Feature(name, Status.NO, loss + " Needs " + String.join(" ", rights) + ".", rights);
  }

  static Feature beyondAcl(String name, String loss, String reason) {
    return of(name, Status.NO, loss + " " + reason + " No ACL helps.");
  }

  /**
   * Works if every one of the commands does.
   *
   * @param loss what happens otherwise
   */
  static Feature needing(String name, String loss, List<Trial> trials) {
    String lacking =
        trials.stream().filter(Trial::isLacking).map(Trial::name).distinct().collect(joining(", "));
    List<String> rights =
        trials.stream().filter(Trial::isDenied).map(Trial::right).distinct().toList();
    if (!lacking.isEmpty()) {
      return beyondAcl(name, loss, "The server lacks or has renamed " + lacking + ".");
    }
    return rights.isEmpty() ? works(name) : needsRights(name, loss, rights);
  }

  boolean fails() {
    return status == Status.NO;
  }

  Feature saying(String more) {
    return new Feature(name, status, (detail + " " + more).strip(), rights);
  }

  /** Unless it is wanted, it is off, and says what turning it on would bring. */
  Feature onlyWith(String flag, boolean wanted) {
    if (wanted) {
      return this;
    }
    String outlook =
        switch (status) {
          case YES -> "Would work with %s.".formatted(flag);
          case NO ->
              rights.isEmpty()
                  ? "Would not work with %s. %s".formatted(flag, detail)
                  : "Would work with %s and %s.".formatted(flag, String.join(" ", rights));
          default -> "Is likely to work with %s.".formatted(flag);
        };
    return of(name, Status.OFF, outlook);
  }

  /** Another feature, which works as far as this one does. */
  Feature enabling(String other) {
    return new Feature(other, status, fails() ? "It needs %s.".formatted(name) : "", rights);
  }
}
