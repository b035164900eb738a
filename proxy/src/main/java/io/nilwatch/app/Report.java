package io.nilwatch.app;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import io.netty.util.NetUtil;
import io.nilwatch.admin.FleetRecord;
import io.nilwatch.telemetry.Summary;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** {@code nilwatch report}: the summary of the proxy that runs at the admin address. */
final class Report {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private record Answer(@Nullable FleetRecord fleet, @Nullable Summary summary) {}

  private record Status(boolean redisAnswers, boolean fleet) {}

  private Report() {}

  static String of(RawSettings raw, boolean fleet, String range, boolean json)
      throws IOException, InterruptedException {
    String admin = reachable(Parse.localAddress(raw.one(Setting.ADMIN)));
    HttpClient http = HttpClient.newHttpClient();
    HttpResponse<String> response =
        get(http, admin, "summary?range=" + range + (fleet ? "&scope=fleet" : ""));
    if (fleet && response.statusCode() == 400) {
      throw new IOException(
          "the proxy at %s is in no fleet; give every sidecar the same %s"
              .formatted(admin, Setting.FLEET_SECRET.flag()));
    }
    try {
      Answer answer =
          fleet
              ? new Gson().fromJson(response.body(), Answer.class)
              : new Answer(null, new Gson().fromJson(response.body(), Summary.class));
      Summary summary = answer == null ? null : answer.summary();
      if (response.statusCode() != 200
          || answer == null
          || summary == null
          || summary.totals() == null
          || summary.range() == null) {
        throw notNilwatch(admin, response);
      }
      if (json) {
        return response.body();
      }
      Status status = new Gson().fromJson(get(http, admin, "status").body(), Status.class);
      boolean cutOff = status != null && !status.redisAnswers();
      boolean partial = status != null && status.fleet() && !fleet;
      return (cutOff ? "Redis does not answer this proxy.\n" : "")
          + (partial ? "This covers one sidecar. Add --fleet for all, as the page shows.\n" : "")
          + SummaryText.of(summary, answer.fleet());
    } catch (JsonParseException e) {
      throw notNilwatch(admin, response);
    }
  }

  /** Where to connect to a bound address: by number, which the Host check always lets pass. */
  static String reachable(InetSocketAddress bound) {
    InetAddress host =
        bound.getAddress().isAnyLocalAddress()
            ? InetAddress.getLoopbackAddress()
            : bound.getAddress();
    return NetUtil.toSocketAddressString(NetUtil.toAddressString(host), bound.getPort());
  }

  private static HttpResponse<String> get(HttpClient http, String admin, String path)
      throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://" + admin + "/api/" + path))
            .version(HttpClient.Version.HTTP_1_1)
            .timeout(PATIENCE)
            .build();
    try {
      return http.send(request, HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      String reason = e instanceof ConnectException ? "nothing listens" : "no HTTP answer";
      throw new IOException(
          "%s at %s; start the proxy, or give its admin address with --admin"
              .formatted(reason, admin),
          e);
    }
  }

  private static IOException notNilwatch(String admin, HttpResponse<String> response) {
    return new IOException(
        "%s gave no summary (HTTP status %s); is it nilwatch's admin address?"
            .formatted(admin, response.statusCode()));
  }
}
