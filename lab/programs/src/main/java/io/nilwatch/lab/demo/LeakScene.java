package io.nilwatch.lab.demo;

import static io.nilwatch.lab.demo.Observations.NOTHING;

import io.nilwatch.kit.RawClient;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.Optional;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;

final class LeakScene implements Scene {
  private static final int ORDERS = 8;

  // The spans go nowhere, but with no processor the SDK would give them no ids.
  private final Tracer tracer =
      SdkTracerProvider.builder()
          .addSpanProcessor(SimpleSpanProcessor.create(SpanExporter.composite()))
          .build()
          .get("shop");

  @Override
  public String title() {
    return "2. A leaked watch";
  }

  @Override
  public String story() {
    return "A Spring request watches a cart, finds it empty, and returns to Lettuce's pool without"
        + " UNWATCH. The cart changes. The next request saves an order that has nothing to do with it.";
  }

  @Override
  public void play(Route route, Observations seen) {
    LettuceConnectionFactory pool =
        new LettuceConnectionFactory(
            new RedisStandaloneConfiguration("127.0.0.1", route.port()),
            LettucePoolingClientConfiguration.builder().clientName("storefront").build());
    pool.start();
    try (RawClient shopper = route.redis().connect()) {
      Storefront storefront = new Storefront(new StringRedisTemplate(pool));
      // The first cart is not empty, so its request works as its author meant.
      shopper.text("SET", "cart:0", "3");
      int dropped = 0;
      for (int id = 0; id <= ORDERS; id++) {
        String cart = "cart:" + id;
        String order = "order:" + id;
        request(() -> storefront.empty(cart));
        shopper.text("INCR", cart);
        request(() -> storefront.save(order));
        dropped += shopper.text("EXISTS", order).equals("0") ? 1 : 0;
      }
      seen.count("orders dropped", dropped, route.isDirect() ? ORDERS : 0, ORDERS);
    } finally {
      pool.destroy();
    }

    Optional<FindingRecord> leak = route.finding("lingering-watch");
    seen.check(
        "leaked key",
        leak.map(FindingRecord::keyPattern).orElse(NOTHING),
        route.isDirect() ? NOTHING : "cart:*");
    seen.line("line that leaks", leak.map(FindingRecord::site));
  }

  /** A web framework's instrumentation does this much for each request. */
  private void request(Runnable handler) {
    Span span = tracer.spanBuilder("request").startSpan();
    try (Scope ignored = span.makeCurrent()) {
      handler.run();
    } finally {
      span.end();
    }
  }
}
