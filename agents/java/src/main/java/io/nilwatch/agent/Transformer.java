package io.nilwatch.agent;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Picks out the clients' classes as they load. A shaded copy has other names, and is left alone.
 */
final class Transformer implements ClassFileTransformer {
  Transformer() {
    // Loads Hook now: to load it from within transform() would call transform() again.
    Hook.of("");
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] original) {
    List<Hook> hooks = name == null ? null : Hook.of(name);
    if (name == null || hooks == null) {
      return null;
    }
    try {
      return HookWriter.rewrite(original, hooks);
    } catch (IOException | RuntimeException | LinkageError e) {
      Faults.warn("leaves this version of " + name.replace('/', '.') + " alone", e);
      return null;
    }
  }
}
