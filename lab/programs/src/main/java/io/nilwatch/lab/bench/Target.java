package io.nilwatch.lab.bench;

import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A port to load, with the proxy behind it, if there is one. Only nilwatch counts allocations. */
record Target(Route route, int port, @Nullable Proc proxy, @Nullable Allocations allocations) {
  Proc.Cpu cpu() throws IOException {
    return proxy == null ? new Proc.Cpu(Map.of()) : proxy.cpu();
  }

  double allocatedBytes() throws IOException {
    return allocations == null ? Double.NaN : (double) allocations.relayBytes();
  }
}
