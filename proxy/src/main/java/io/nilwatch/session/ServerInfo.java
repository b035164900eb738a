package io.nilwatch.session;

import io.nilwatch.resp.Reply;
import java.util.regex.Pattern;

/**
 * What kind of server is upstream.
 *
 * @param version empty until a server has told
 */
public record ServerInfo(String product, String version, String mode) {
  private static final Pattern BEFORE_6_2 = Pattern.compile("([0-5]|6\\.[01])\\..*");

  public static final ServerInfo UNKNOWN = new ServerInfo("", "", "");

  /** A server from before {@code HELLO}, or one that hides it. */
  public static final ServerInfo WITHOUT_HELLO = new ServerInfo("a server without HELLO", "0", "");

  public static ServerInfo fromHello(Reply hello) {
    return new ServerInfo(
        hello.field("server").text(), hello.field("version").text(), hello.field("mode").text());
  }

  public boolean cluster() {
    return mode.equals("cluster");
  }

  public boolean sentinel() {
    return mode.equals("sentinel");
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
    return equals(WITHOUT_HELLO) || BEFORE_6_2.matcher(version).matches();
  }
}
