package io.nilwatch.telemetry;

import io.nilwatch.note.Site;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sites as records hold them, which is as a note spells them, and as sentences name them. */
public final class SiteText {
  private SiteText() {}

  static @Nullable String of(@Nullable Site site) {
    return site == null ? null : site.toString();
  }

  /** The innermost frame, by which sites are grouped. */
  static @Nullable String lineOf(@Nullable String site) {
    return site == null ? null : site.lines().findFirst().orElse("");
  }

  /** None for a text that is no site. */
  public static List<Site.Frame> frames(@Nullable String site) {
    Site parsed = site == null ? null : Site.parse(site);
    return parsed == null ? List.of() : parsed.frames();
  }

  /** The words and then the place, as in {@code " at Cart.java:42"}; nothing without a site. */
  public static String place(String words, @Nullable String site) {
    return frames(site).stream().findFirst().map(frame -> words + frame.place()).orElse("");
  }

  /** As in {@code Checkout.java:42 lost to Restock.java:88}; null if no line is known. */
  public static @Nullable String conflict(
      @Nullable String loser, @Nullable String writer, @Nullable String leak) {
    return loser == null && writer == null && leak == null
        ? null
        : (place("", loser) + " lost" + place(" to ", writer) + throughLeak(leak)).strip();
  }

  public static String throughLeak(@Nullable String leak) {
    return place(" through a watch left behind at ", leak);
  }

  /** A field of a log line, with its space; nothing without a site. */
  static String logField(@Nullable String site) {
    return site == null ? "" : " site=" + Text.quoted(place("", site));
  }
}
