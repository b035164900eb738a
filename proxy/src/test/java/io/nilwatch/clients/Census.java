package io.nilwatch.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The connections that applications have opened since it began, by CLIENT LIST on every server.
 *
 * <p>All come from loopback, so addresses tell nothing. But the proxy has one connection to a
 * server for each of its clients: any more than that went around it.
 */
final class Census {
  private static final Pattern INFRASTRUCTURE =
      Pattern.compile(" name=(nilwatch|sentinel)-| flags=[MS] ");

  private final Rig rig;
  private final Map<RawClient, Long> lastIdBefore = new LinkedHashMap<>();

  Census(Rig rig, Deployment deployment) {
    this.rig = rig;
    for (var server : deployment.servers()) {
      RawClient admin = rig.closing(deployment.connect(server));
      lastIdBefore.put(admin, Long.parseLong(admin.text("CLIENT", "ID")));
    }
  }

  List<String> connections() {
    return lastIdBefore.keySet().stream()
        .flatMap(
            admin ->
                admin
                    .text("CLIENT", "LIST")
                    .lines()
                    .filter(line -> Long.parseLong(id(line)) > lastIdBefore.get(admin)))
        .filter(INFRASTRUCTURE.asPredicate().negate())
        .toList();
  }

  List<String> named(String name) {
    return connections().stream().filter(line -> line.contains(" name=" + name + " ")).toList();
  }

  /** Can fail in passing while a connection opens or closes. */
  void assertAllCameThroughTheProxy() {
    assertThat(connections())
        .as("connections on the servers, against the proxy's clients")
        .isNotEmpty()
        .hasSize((int) rig.count("connections "));
  }

  static String id(String line) {
    return line.split("[= ]")[1];
  }
}
