package io.nilwatch.admin;

import io.netty.util.NetUtil;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The names that a request may be addressed to. A web site can point a name of its own at this
 * address and read the answers through its visitor's browser, but it cannot do so with an IP
 * address or with a name that it does not control.
 */
record Hosts(List<String> names) {
  /** A request without the header comes from no browser. */
  boolean allow(@Nullable String header) {
    if (header == null) {
      return true;
    }
    String host = header.replaceFirst(":\\d*$", "");
    return NetUtil.isValidIpV4Address(host)
        || NetUtil.isValidIpV6Address(host)
        || host.equalsIgnoreCase("localhost")
        || names.stream().anyMatch(host::equalsIgnoreCase);
  }
}
