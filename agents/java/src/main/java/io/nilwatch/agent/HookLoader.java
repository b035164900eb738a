package io.nilwatch.agent;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Loads the package {@code hooks} once for each class loader of clients, so that it sees them. */
final class HookLoader extends ClassLoader {
  static final String PACKAGE = "io.nilwatch.agent.hooks.";

  /**
   * Linked hooks keep their loader alive. This map must not, or it would keep an undeployed one.
   */
  private static final Map<@Nullable ClassLoader, WeakReference<HookLoader>> LOADERS =
      new WeakHashMap<>();

  static {
    registerAsParallelCapable();
  }

  private HookLoader(@Nullable ClassLoader clients) {
    super("nilwatch-agent", clients);
  }

  static synchronized HookLoader of(@Nullable ClassLoader clients) {
    WeakReference<HookLoader> known = LOADERS.get(clients);
    HookLoader loader = known == null ? null : known.get();
    if (loader == null) {
      loader = new HookLoader(clients);
      LOADERS.put(clients, new WeakReference<>(loader));
    }
    return loader;
  }

  static byte[] bytesOf(String className) throws IOException {
    String path = "/" + className.replace('.', '/') + ".class";
    try (InputStream in = Agent.class.getResourceAsStream(path)) {
      if (in == null) {
        throw new FileNotFoundException(path);
      }
      return in.readAllBytes();
    }
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (!name.startsWith(PACKAGE)) {
      return name.startsWith("io.nilwatch.agent.")
          ? Class.forName(name, false, Agent.class.getClassLoader())
          : super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      try {
        byte[] bytes = bytesOf(name);
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }
}
