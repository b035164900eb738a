package io.nilwatch.state;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.UUID;

/**
 * Where and since when this process's kernel runs, as far as Linux tells.
 *
 * @param namespace two proxies can listen on one address only from different network namespaces
 * @param boot differs after each reboot
 */
record Host(int namespace, long boot, Instant bootedAt) {
  static Host current() throws IOException {
    Path namespace = Path.of("/proc/self/ns/net");
    if (!Files.isSymbolicLink(namespace)) {
      return new Host(0, 0, Instant.MIN);
    }
    String boot = Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    double uptime = Double.parseDouble(Files.readString(Path.of("/proc/uptime")).split(" ", 2)[0]);
    return new Host(
        Files.readSymbolicLink(namespace).toString().hashCode(),
        UUID.fromString(boot).getMostSignificantBits(),
        Instant.now().minusSeconds((long) uptime + 1));
  }
}
