package io.nilwatch.telemetry;

import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import org.jspecify.annotations.Nullable;

/**
 * A client as the API shows it.
 *
 * @param instance the sidecar that it is behind, in an answer for the fleet
 * @param agent whether its connection has one
 * @param site its line, in a record about one command
 */
public record ClientRecord(
    @Nullable String name,
    @Nullable String library,
    String address,
    @Nullable String instance,
    boolean agent,
    @Nullable String site) {
  static ClientRecord of(Client client) {
    return of(client, null);
  }

  static ClientRecord of(Client client, @Nullable Site site) {
    return new ClientRecord(
        Text.ofClient(client.name()),
        Text.ofClient(client.library()),
        client.address(),
        null,
        client.agent(),
        SiteText.of(site));
  }

  /** Without the port, a pool's connections count as one. */
  public static String hostOf(String address) {
    int colon = address.lastIndexOf(':');
    return colon < 0 ? address : address.substring(0, colon);
  }

  String logText() {
    return logText(name, address);
  }

  static String logText(@Nullable String name, String address) {
    return Text.quoted(name == null ? address : name + "@" + address);
  }
}
