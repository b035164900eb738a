package io.nilwatch.telemetry;

import io.nilwatch.session.Client;
import org.jspecify.annotations.Nullable;

/** A client as the API shows it. */
public record ClientRecord(@Nullable String name, @Nullable String library, String address) {
  static ClientRecord of(Client client) {
    return new ClientRecord(
        Text.ofClient(client.name()), Text.ofClient(client.library()), client.address());
  }

  String logText() {
    return Text.quoted(name == null ? address : name + "@" + address);
  }
}
