package io.nilwatch.lab.faults;

import io.nilwatch.kit.Ports;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.lab.bench.OtherProxy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;

/** One of the two proxies that are compared. */
interface Proxy extends AutoCloseable {
  int port();

  /** Sends SIGTERM, and waits for the process to end. */
  void stop();

  /** Sends SIGKILL if it still runs, and starts it again on the same port. */
  void restart();

  @Override
  void close();

  /** With default settings. */
  final class Nilwatch implements Proxy {
    private final ProxyProcess process;

    Nilwatch(int upstreamPort) {
      process = ProxyProcess.start(upstreamPort);
    }

    @Override
    public int port() {
      return process.port();
    }

    @Override
    public void stop() {
      process.stop();
    }

    @Override
    public void restart() {
      process.restart();
    }

    @Override
    public void close() {
      process.close();
    }
  }

  /** It rewrites no address, so clients of a Sentinel or a cluster go on to the nodes directly. */
  final class Haproxy implements Proxy {
    private static final int CONNECTIONS = 200;

    private final int port = Ports.free();
    private final int upstreamPort;
    private OtherProxy running;

    Haproxy(int upstreamPort) {
      this.upstreamPort = upstreamPort;
      running = start();
    }

    private OtherProxy start() {
      try {
        return OtherProxy.haproxyOn(port, upstreamPort, CONNECTIONS);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public int port() {
      return port;
    }

    @Override
    public void stop() {
      running.process().terminate();
      running.process().awaitExit(Duration.ofMinutes(1));
    }

    @Override
    public void restart() {
      running.close();
      running = start();
    }

    @Override
    public void close() {
      running.close();
    }
  }
}
