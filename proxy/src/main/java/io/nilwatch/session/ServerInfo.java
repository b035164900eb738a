package io.nilwatch.session;

import io.nilwatch.resp.Reply;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What kind of server is upstream.
 *
 * @param version empty until a server has told
 */
public record ServerInfo(String product, String version, String mode, Set<Feature> features) {
  /** A command that only newer servers have. */
  public enum Feature {
    SET_IFEQ("redis (8\\.([4-9]|\\d{2,})|9|\\d{2,})\\..*|valkey (8\\.[1-9]\\d*|9|\\d{2,})\\..*"),
    DELEX("redis (8\\.([4-9]|\\d{2,})|9|\\d{2,})\\..*"),
    DELIFEQ("valkey (9|\\d{2,})\\..*");

    private final Pattern releases;

    Feature(String releases) {
      this.releases = Pattern.compile(releases);
    }
  }

  private static final Pattern BEFORE_6_2 = Pattern.compile("([0-5]|6\\.[01])\\..*");

  public static final ServerInfo UNKNOWN = new ServerInfo("", "", "");

  /** A server from before {@code HELLO}, or one that hides it. */
  public static final ServerInfo WITHOUT_HELLO = new ServerInfo("a server without HELLO", "0", "");

  /** With the features that this release is known to have. */
  public ServerInfo(String product, String version, String mode) {
    this(product, version, mode, featuresOf(product + " " + version));
  }

  private static Set<Feature> featuresOf(String release) {
    Set<Feature> features = EnumSet.allOf(Feature.class);
    features.removeIf(feature -> !feature.releases.matcher(release).matches());
    return Set.copyOf(features);
  }

  public static ServerInfo fromHello(Reply hello) {
    return new ServerInfo(
        hello.field("server").text(), hello.field("version").text(), hello.field("mode").text());
  }

  /**
   * The number in a reply to {@code INFO}, or -1 if that does not give it.
   *
   * @param field a regular expression for all that comes before the last colon or equals sign
   */
  public static long numberIn(Reply info, String field) {
    Matcher found = Pattern.compile("(?m)^" + field + "[:=](\\d{1,18})").matcher(info.text());
    return !info.isError() && found.find() ? Long.parseLong(found.group(1)) : -1;
  }

  /**
   * Corrects the features by the reply to {@code COMMAND}, unless that is an error: a command can
   * be renamed away, and Valkey can pose as Redis 7.2.
   */
  public ServerInfo withCommands(Reply table) {
    if (table.isError()) {
      return this;
    }
    Set<Feature> found = EnumSet.of(Feature.DELEX, Feature.DELIFEQ);
    found.removeIf(command -> !lists(table, command.name()));
    // The table shows no options, but this one is older than DELIFEQ.
    if (has(Feature.SET_IFEQ) || found.contains(Feature.DELIFEQ)) {
      found.add(Feature.SET_IFEQ);
    }
    return new ServerInfo(product, version, mode, Set.copyOf(found));
  }

  private static boolean lists(Reply table, String command) {
    return table.items().stream().anyMatch(entry -> entry.item(0).text().equalsIgnoreCase(command));
  }

  public boolean has(Feature feature) {
    return features.contains(feature);
  }

  public boolean saysSameHelloAs(ServerInfo other) {
    return product.equals(other.product)
        && version.equals(other.version)
        && mode.equals(other.mode);
  }

  public boolean cluster() {
    return mode.equals("cluster");
  }

  public boolean sentinel() {
    return mode.equals("sentinel");
  }

  /** Sharded pub/sub came with Redis 7.0. */
  public boolean isTooOldForFleet() {
    return version.matches("[0-6]\\..*");
  }

  public boolean isKnown() {
    return !version.isEmpty();
  }

  public boolean mayBeCluster() {
    return cluster() || !isKnown();
  }

  /**
   * Before Redis 6.2 the proxy forwards and reports, and sends nothing on a client's connection.
   */
  public boolean isTooOld() {
    return saysSameHelloAs(WITHOUT_HELLO) || BEFORE_6_2.matcher(version).matches();
  }
}
