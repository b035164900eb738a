package io.nilwatch.attribution;

import io.nilwatch.note.Site;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The trace and site of each of the {@link RecentWrites} that has one. A trace is kept as numbers,
 * and a site in a table of its own, so that neither takes more room however often it changes.
 */
final class WriteOrigins {
  static final int SITES = 1024;

  private static final int FIELDS = 4;
  private static final int TRACE_HIGH = 0;
  private static final int TRACE_LOW = 1;

  /** No valid span is 0, so that stands for no trace. */
  private static final int SPAN = 2;

  /** The site's number, or 0, and the trace's flags below it. */
  private static final int SITE = 3;

  private final long[] origins = new long[RecentWrites.WRITES * FIELDS];
  private final @Nullable Site[] sites = new Site[SITES];

  /** Equal sites are one object while they are in use, which saves hashing their text. */
  private final IdentityHashMap<Site, Long> numbers = new IdentityHashMap<>();

  private long siteCount;

  void put(int slot, @Nullable String traceparent, @Nullable Site site) {
    int at = slot * FIELDS;
    origins[at + SITE] = site == null ? 0 : numberOf(site) << Byte.SIZE;
    origins[at + SPAN] = 0;
    if (traceparent != null) {
      origins[at + TRACE_HIGH] = HexFormat.fromHexDigitsToLong(traceparent, 3, 19);
      origins[at + TRACE_LOW] = HexFormat.fromHexDigitsToLong(traceparent, 19, 35);
      origins[at + SPAN] = HexFormat.fromHexDigitsToLong(traceparent, 36, 52);
      origins[at + SITE] |= HexFormat.fromHexDigits(traceparent, 53, 55);
    }
  }

  /** A site that would soon be overwritten gets a new number. */
  private long numberOf(Site site) {
    Long known = numbers.get(site);
    if (known != null && siteCount - known < SITES / 2) {
      return known;
    }
    int place = (int) (++siteCount % SITES);
    Long latest = numbers.get(sites[place]);
    if (latest != null && latest == siteCount - SITES) {
      numbers.remove(sites[place]);
    }
    sites[place] = site;
    numbers.put(site, siteCount);
    return siteCount;
  }

  @Nullable String traceparent(int slot) {
    int at = slot * FIELDS;
    HexFormat hex = HexFormat.of();
    return origins[at + SPAN] == 0
        ? null
        : String.join(
            "-",
            "00",
            hex.toHexDigits(origins[at + TRACE_HIGH]) + hex.toHexDigits(origins[at + TRACE_LOW]),
            hex.toHexDigits(origins[at + SPAN]),
            hex.toHexDigits((byte) origins[at + SITE]));
  }

  @Nullable Site site(int slot) {
    long number = origins[slot * FIELDS + SITE] >>> Byte.SIZE;
    return number != 0 && siteCount - number < SITES ? sites[(int) (number % SITES)] : null;
  }
}
