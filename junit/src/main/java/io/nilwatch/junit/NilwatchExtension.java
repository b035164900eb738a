package io.nilwatch.junit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.opentest4j.TestAbortedException;

/**
 * Gives tests an address in front of their Redis, and fails each test that misuses {@code WATCH}
 * through it. See docs/ci.md.
 *
 * <pre>{@code
 * @RegisterExtension
 * static NilwatchExtension nilwatch =
 *     NilwatchExtension.forRedis(redis::getHost, redis::getFirstMappedPort).provoke();
 * }</pre>
 */
public final class NilwatchExtension
    implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  private final Supplier<String> redisHost;
  private final IntSupplier redisPort;
  private final Choices choices;
  private final List<String> flags;

  /** By unique id. */
  private final Map<String, RunningTest> running = new HashMap<>();

  private int runningClasses;
  private boolean used;

  /** Of traffic outside any test, for which the class fails. */
  private Verdict outside = Verdict.NONE;

  private NilwatchExtension(
      Supplier<String> redisHost, IntSupplier redisPort, Choices choices, List<String> flags) {
    this.redisHost = redisHost;
    this.redisPort = redisPort;
    this.choices = choices;
    this.flags = flags;
  }

  /** The two are asked whenever the address is, so Redis need not be running yet. */
  public static NilwatchExtension forRedis(Supplier<String> host, IntSupplier port) {
    return new NilwatchExtension(host, port, new Choices(false, List.of()), List.of());
  }

  /** A copy that gives each kind of loop one nil in each test, as {@code check --provoke} does. */
  public NilwatchExtension provoke() {
    return new NilwatchExtension(redisHost, redisPort, new Choices(true, choices.failOn()), flags);
  }

  /** A copy that fails on these: {@code mistakes}, which is the default, a rule, all or none. */
  public NilwatchExtension failOn(String... findings) {
    Choices chosen = new Choices(choices.provoke(), List.of(findings));
    return new NilwatchExtension(redisHost, redisPort, chosen, flags);
  }

  /** A copy whose proxy has these flags too. Other flags make another proxy. */
  public NilwatchExtension flags(String... more) {
    List<String> all = Stream.concat(flags.stream(), Stream.of(more)).toList();
    return new NilwatchExtension(redisHost, redisPort, choices, all);
  }

  public String host() {
    return ProxyProcess.HOST;
  }

  /** Starts the proxy, unless this JVM has one for the same Redis and flags. */
  public synchronized int port() {
    SharedProxy proxy = SharedProxy.of(key());
    running.values().forEach(test -> join(test, proxy));
    return proxy.port();
  }

  public String url() {
    return "redis://" + host() + ":" + port();
  }

  @Override
  public synchronized void beforeAll(ExtensionContext context) {
    runningClasses++;
  }

  @Override
  public synchronized void beforeEach(ExtensionContext context) {
    String name = context.getRequiredTestClass().getSimpleName() + "." + context.getDisplayName();
    RunningTest test = new RunningTest(name, new ArrayList<>());
    running.put(context.getUniqueId(), test);
    // A cached Spring context has the address already, and will not ask again.
    runningProxy().ifPresent(proxy -> join(test, proxy));
  }

  private void join(RunningTest test, SharedProxy proxy) {
    if (!test.proxies.contains(proxy)) {
      outside = outside.plus(proxy.begin(test.name, choices));
      test.proxies.add(proxy);
    }
  }

  @Override
  public synchronized void afterEach(ExtensionContext context) {
    RunningTest test = running.remove(context.getUniqueId());
    Throwable own = context.getExecutionException().orElse(null);
    boolean failed = own != null && !(own instanceof TestAbortedException);
    Verdict verdict = Verdict.NONE;
    for (SharedProxy proxy : test == null ? List.<SharedProxy>of() : test.proxies) {
      verdict = verdict.plus(proxy.end(choices, failed));
    }
    // In a field that is not static, it hears nothing of its class.
    announce(runningClasses == 0 ? verdict.plus(takeOutside()) : verdict, failed, test);
  }

  @Override
  public synchronized void afterAll(ExtensionContext context) {
    runningClasses--;
    runningProxy().ifPresent(proxy -> outside = outside.plus(proxy.settleIfIdle(choices)));
    announce(takeOutside(), false, null);
    if (!used && runningClasses == 0) {
      System.err.println(
          "nilwatch: nothing connected to the proxy, so %s was not checked; have it use url() or port()"
              .formatted(context.getDisplayName()));
    }
  }

  private Verdict takeOutside() {
    Verdict taken = outside.under("Outside any test, as in @BeforeAll or on another thread:");
    outside = Verdict.NONE;
    return taken;
  }

  /** JUnit adds what is thrown here to a test's own failure, and does not hide that. */
  private void announce(Verdict verdict, boolean testFailed, @Nullable RunningTest test) {
    used |= verdict.connected();
    if (verdict.fails() || (testFailed && !verdict.report().isEmpty())) {
      AssertionError failure = new AssertionError("nilwatch:\n" + verdict.report());
      // The report has the lines that matter.
      failure.setStackTrace(new StackTraceElement[0]);
      throw failure;
    }
    if (!verdict.report().isEmpty()) {
      System.err.println(
          "nilwatch" + (test == null ? "" : " on " + test.name) + ":\n" + verdict.report());
    }
  }

  private Optional<SharedProxy> runningProxy() {
    try {
      return SharedProxy.find(key());
    } catch (RuntimeException redisIsNotRunning) {
      return Optional.empty();
    }
  }

  private SharedProxy.Key key() {
    return new SharedProxy.Key(redisHost.get(), redisPort.getAsInt(), flags);
  }

  private record RunningTest(String name, List<SharedProxy> proxies) {}
}
