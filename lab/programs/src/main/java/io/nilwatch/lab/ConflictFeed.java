package io.nilwatch.lab;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Reads one proxy's conflict records as they appear, and notes how long each took. */
public final class ConflictFeed {
  /** The proxy keeps its last 1,000 records, so clients must wait while so many are unread. */
  private static final int MAX_UNREAD = 900;

  private static final int KEPT = 1000;

  /** For records that appear while a request is on its way. Any that it misses come next time. */
  private static final int SLACK = 10;

  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /**
   * A record that has been read.
   *
   * @param delay from the nil to the reading, so somewhat more than the proxy took
   */
  public record Entry(JsonObject json, Duration delay) {}

  private record Nil(long number, long at) {}

  private final int adminPort;

  /** By trace id, oldest first. */
  private final Map<String, Nil> unread = new LinkedHashMap<>();

  private final List<Entry> read = new ArrayList<>();
  private long nils;

  public ConflictFeed(int adminPort) {
    this.adminPort = adminPort;
  }

  /** The attempt in this trace has just got nil. */
  public synchronized void expect(String trace) {
    unread.put(trace, new Nil(nils++, System.nanoTime()));
  }

  /** Another thread must be in {@link #follow}. */
  public void awaitRoom() {
    while (backlog() >= MAX_UNREAD) {
      Threads.pause(Duration.ofMillis(5));
    }
  }

  /** Reads until the load has ended and each of its nils has a record, or throws. */
  public static List<Entry> follow(
      List<ConflictFeed> feeds, CompletableFuture<?> load, Duration interval) {
    while (!load.isDone() || feeds.stream().anyMatch(feed -> feed.backlog() > 0)) {
      long start = System.nanoTime();
      feeds.stream().map(ConflictFeed::poll).toList().forEach(CompletableFuture::join);
      Threads.pause(interval.minusNanos(System.nanoTime() - start));
    }
    load.join();
    return feeds.stream().flatMap(feed -> feed.take().stream()).toList();
  }

  /** How many nils there have been since the oldest that is unread. */
  private synchronized long backlog() {
    return unread.isEmpty() ? 0 : nils - unread.values().iterator().next().number;
  }

  private CompletableFuture<Void> poll() {
    long backlog = backlog();
    if (backlog == 0) {
      return CompletableFuture.allOf();
    }
    String path = "/api/conflicts?limit=" + Math.min(KEPT, backlog + SLACK);
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + adminPort + path))
            .timeout(PATIENCE)
            .build();
    return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString())
        .thenAccept(
            page ->
                onPage(System.nanoTime(), new Gson().fromJson(page.body(), JsonObject[].class)));
  }

  private synchronized void onPage(long now, JsonObject[] records) {
    for (JsonObject record : records) {
      Nil nil = unread.remove(record.get("traceId").getAsString());
      if (nil != null) {
        read.add(new Entry(record, Duration.ofNanos(now - nil.at)));
      }
    }
    if (unread.values().stream().anyMatch(nil -> now - nil.at > PATIENCE.toNanos())) {
      throw new IllegalStateException("a nil EXEC got no record");
    }
  }

  private synchronized List<Entry> take() {
    List<Entry> taken = List.copyOf(read);
    read.clear();
    return taken;
  }
}
