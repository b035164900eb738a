package io.nilwatch.app;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nilwatch.event.SidecarName;
import io.nilwatch.fleet.FleetSecret;
import io.nilwatch.fleet.FleetSettings;
import io.nilwatch.transport.Network;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The settings that name this sidecar and make it a member of a fleet. */
final class FleetOptions {
  private FleetOptions() {}

  static SidecarName name(RawSettings raw) {
    String instance =
        raw.has(Setting.INSTANCE) ? Parse.name(raw.one(Setting.INSTANCE)) : hostName();
    return new SidecarName(
        instance, raw.has(Setting.SERVICE) ? Parse.name(raw.one(Setting.SERVICE)) : instance);
  }

  /** The JDK would look the name up, which can take seconds or fail. */
  private static String hostName() {
    try {
      Path kernel = Path.of("/proc/sys/kernel/hostname");
      return Files.exists(kernel)
          ? Files.readString(kernel, ISO_8859_1).strip()
          : InetAddress.getLocalHost().getHostName();
    } catch (IOException unknown) {
      return "localhost";
    }
  }

  /** Null without a secret. No refusal quotes it. */
  static @Nullable FleetSettings of(RawSettings raw, SidecarName name, Network network) {
    Value inline = raw.one(Setting.FLEET_SECRET);
    Value file = raw.one(Setting.FLEET_SECRET_FILE);
    if (!inline.text().isEmpty() && !file.text().isEmpty()) {
      throw file.refuse("there is a secret in " + inline.place() + " too; give only one");
    }
    Value given = file.text().isEmpty() ? inline : file;
    if (given.text().isEmpty()) {
      raw.requireWith(Setting.FLEET_VIA, Setting.FLEET_SECRET);
      return null;
    }
    String secret = file.text().isEmpty() ? inline.text().strip() : read(file);
    if (secret.length() < FleetSecret.MIN_LENGTH) {
      throw given.refuse(
          "the secret needs %s characters or more; 'openssl rand -hex 32' makes one"
              .formatted(FleetSecret.MIN_LENGTH));
    }
    boolean viaUpstream = !raw.has(Setting.FLEET_VIA);
    return new FleetSettings(
        new FleetSecret(secret),
        name,
        Nilwatch.version(),
        viaUpstream ? network : NetworkSettings.via(raw, network),
        viaUpstream);
  }

  private static String read(Value file) {
    try {
      return Files.readString(Parse.path(file)).strip();
    } catch (IOException e) {
      throw Parse.unreadable(file, e);
    }
  }
}
