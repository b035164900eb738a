package io.nilwatch.app;

import static io.nilwatch.transport.Transport.text;

import io.nilwatch.admin.AdminServer;
import io.nilwatch.admin.LocalViews;
import io.nilwatch.admin.ProxyStatus;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.fleet.Fleet;
import io.nilwatch.server.Proxy;
import io.nilwatch.server.ProxySettings;
import io.nilwatch.state.StateDirectory;
import io.nilwatch.telemetry.LogScope;
import io.nilwatch.telemetry.ProvokedRecord;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.Telemetry;
import io.nilwatch.telemetry.TelemetryStore;
import io.nilwatch.transport.Network;
import io.nilwatch.transport.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A running proxy with its telemetry and its HTTP addresses. */
public final class Nilwatch implements AutoCloseable {
  private final Telemetry telemetry;
  private final Proxy proxy;
  private final ProxyStatus status;
  private final Duration shutdownTimeout;
  private final InetSocketAddress adminAddress;
  private final @Nullable InetSocketAddress probesAddress;

  /** Closes what has been opened, the latest first. */
  private final Deque<Runnable> closers = new ArrayDeque<>();

  @FunctionalInterface
  private interface Binding<T> {
    T bind() throws IOException;
  }

  /**
   * @param check null unless the proxy is a check's
   */
  Nilwatch(
      RawSettings raw,
      @Nullable CheckOptions check,
      Map<String, String> environment,
      Consumer<String> log)
      throws IOException {
    Settings settings = Settings.of(raw, check);
    ProxySettings relay = settings.proxy();
    Network network = relay.network();
    shutdownTimeout = settings.shutdownTimeout();
    TelemetryStore store =
        new TelemetryStore(
            settings.name(), settings.keyText(), relay.turns().keys(), relay.fleet() != null);
    LogScope scope = check == null ? LogScope.ALL : check.logScope();
    telemetry = new Telemetry(store, environment, settings.logFormat(), scope, log);
    StateDirectory state =
        relay.orphanTimeout().isZero()
            ? null
            : openState(settings.stateDirectory(), network.listen(), telemetry);
    if (state != null) {
      closers.push(state::close);
    }
    proxy =
        bind(
            Setting.LISTEN,
            network.listen(),
            () -> Proxy.start(relay, state, settings.keyText(), new LocalViews(store), telemetry));
    closers.push(proxy::close);
    store.sampleQueuesFrom(proxy::turns);
    store.sampleConnectionsFrom(proxy::connections);
    Fleet fleet = proxy.fleet();
    if (fleet != null) {
      store.followFleetClock(fleet::clockAheadMillis);
    }
    status =
        new ProxyStatus(
            version(),
            text(proxy.address()),
            text(network.upstream()),
            settings.traceUi(),
            proxy::isServerReachable,
            proxy::connections,
            fleet == null ? null : fleet::ask);
    AdminServer admin = new AdminServer(store, status, telemetry);
    closers.push(admin::close);
    adminAddress =
        bind(
            Setting.ADMIN,
            settings.admin(),
            () -> admin.serveAdmin(settings.admin(), settings.adminHosts()));
    InetSocketAddress probes = settings.probes();
    probesAddress =
        probes == null ? null : bind(Setting.PROBES, probes, () -> admin.serveProbes(probes));
    raw.warnings().forEach(telemetry::onWarning);
    telemetry.onInfo(
        "nilwatch %s is listening on %s for Redis at %s; admin on http://%s%s"
            .formatted(
                version(),
                text(proxy.address()),
                text(network.upstream()),
                text(adminAddress),
                probesAddress == null ? "" : "; probes on http://" + text(probesAddress)));
    // Only now, so that a failed start prints its one line and no other.
    telemetry.start();
  }

  /**
   * Starts in this process, reading no variables, logging nothing and exporting no traces.
   *
   * @throws SettingsException for a bad flag
   * @throws IOException for an address that cannot be bound
   */
  public static Nilwatch start(String... flags) throws IOException {
    return start(Map.of(), line -> {}, flags);
  }

  /**
   * Starts in this process. Traces are exported only if {@code environment} names an endpoint.
   *
   * @param environment the {@code NILWATCH_*} and {@code OTEL_*} variables
   */
  public static Nilwatch start(
      Map<String, String> environment, Consumer<String> log, String... flags) throws IOException {
    Map<String, String> variables = exportingOnlyIfAsked(environment);
    return new Nilwatch(new RawSettings(new Flags(flags), variables), null, variables, log);
  }

  static Map<String, String> exportingOnlyIfAsked(Map<String, String> environment) {
    Map<String, String> variables = new HashMap<>(environment);
    if (variables.keySet().stream().noneMatch(name -> name.matches("OTEL_EXPORTER_.*ENDPOINT"))) {
      variables.putIfAbsent("OTEL_TRACES_EXPORTER", "none");
    }
    return variables;
  }

  /** Where applications connect, unless that is a Unix socket. */
  public InetSocketAddress address() {
    return (InetSocketAddress) proxy.address();
  }

  public InetSocketAddress adminAddress() {
    return adminAddress;
  }

  public @Nullable InetSocketAddress probesAddress() {
    return probesAddress;
  }

  ProxyStatus status() {
    return status;
  }

  Summary summary() {
    return telemetry.store().summary();
  }

  List<ProvokedRecord> provoked() {
    return telemetry.store().provoked();
  }

  long findingsIgnored() {
    return telemetry.store().findingsIgnored();
  }

  /** Ends all traffic, so that the findings which wait for more can be made. */
  void settleFindings() {
    proxy.settleFindings();
  }

  void settleBetweenTests(boolean provokeNext) throws InterruptedException {
    proxy.settleBetweenTests(provokeNext);
    telemetry.catchUp();
  }

  boolean hasAttemptInProgress() {
    return proxy.hasAttemptInProgress();
  }

  void forgetFindings() {
    telemetry.store().forgetFindings();
  }

  boolean awaitFailure() throws InterruptedException {
    return proxy.awaitFailure();
  }

  /** Lets open transactions finish first. Metrics and health checks are served meanwhile. */
  public void shutDown() {
    telemetry.onInfo("Shutting down: waiting for open transactions.");
    proxy.drain(shutdownTimeout);
    close();
  }

  /** Closes every connection, then flushes telemetry. */
  @Override
  public void close() {
    closers.forEach(Runnable::run);
    telemetry.close();
  }

  /** Null for a port that is picked anew at each start, where no client comes back. */
  private static @Nullable StateDirectory openState(
      Path directory, SocketAddress listen, OperatorLog log) throws IOException {
    if (listen instanceof InetSocketAddress tcp && tcp.getPort() == 0) {
      return null;
    }
    String address =
        listen instanceof UnixDomainSocketAddress unix
            ? unix.getPath().toAbsolutePath().normalize().toString()
            : text(listen);
    try {
      return StateDirectory.open(directory, address, log);
    } catch (IOException e) {
      throw new IOException(
          "cannot write to %s (%s): %s"
              .formatted(directory, Setting.STATE_DIR.flag(), Parse.reason(e)),
          e);
    }
  }

  static String version() {
    return Objects.requireNonNullElse(
        Nilwatch.class.getPackage().getImplementationVersion(), "(unpackaged)");
  }

  /** A failure closes all that is open so far. */
  private <T> T bind(Setting setting, SocketAddress address, Binding<T> binding)
      throws IOException {
    try {
      return binding.bind();
    } catch (IOException e) {
      closers.forEach(Runnable::run);
      String reason = Transport.reason(e);
      throw new IOException(
          "cannot listen on %s (%s): %s".formatted(text(address), setting.flag(), reason), e);
    }
  }
}
