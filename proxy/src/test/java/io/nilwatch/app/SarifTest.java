package io.nilwatch.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.telemetry.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SarifTest {
  @TempDir Path repository;
  private Path project;

  @BeforeEach
  void makeProject() throws IOException {
    project = repository.resolve("app");
    Files.createDirectory(repository.resolve(".git"));
    Files.writeString(repository.resolve("outside.py"), "");
    write("src/shop/Cart.java", "package shop;");
    write("target/copy/shop/Cart.java", "package shop;");
    write("src/bank/Cart.java", "// A licence\npackage bank;");
    write("src/Till.kt", "package shop.till");
    write("web/my cart.py", "");
    write("node_modules/queue/index.js", "");
    Files.createSymbolicLink(project.resolve("up"), repository);
    Files.createSymbolicLink(project.resolve("link.py"), repository.resolve("outside.py"));
  }

  @ParameterizedTest
  @CsvSource({
    "Cart.java:7 shop.Cart$1.add, app/src/shop/Cart.java, 7",
    "Cart.java:7 bank.Cart.add, app/src/bank/Cart.java, 7",
    "Cart.java:7 shop.library.Cart.add|Till.kt:9 shop.till.TillKt.ring, app/src/Till.kt, 9",
    "node_modules/queue/index.js:3 pop|web/my cart.py:4 add, app/web/my%20cart.py, 4",
    "my cart.py:0 add, app/web/my%20cart.py, 1",
    "PROJECT/web/my cart.py:4 add, app/web/my%20cart.py, 4",
    "/library/my cart.py:4 add, no-line-known, 1",
    "../outside.py:1 f|up/outside.py:1 f|link.py:1 f, no-line-known, 1"
  })
  void aFindingIsAtItsFirstFrameThatIsUnderTheDirectory(String site, String uri, int line)
      throws IOException {
    String frames = site.replace("|", "\n").replace("PROJECT", project.toRealPath().toString());
    assertThat(resultFor(frames, "k").get("locations").toString())
        .contains("\"uri\":\"" + uri + "\"", "\"startLine\":" + line + "}");
  }

  @Test
  void theFingerprintOutlastsAMoveButTellsFindingsApart() throws IOException {
    String name = "partialFingerprints";
    assertThat(resultFor("Cart.java:7 shop.Cart.add", "k").get(name))
        .isEqualTo(resultFor("Cart.java:70 shop.Cart.add", "k").get(name))
        .isNotEqualTo(resultFor("Cart.java:7 shop.Cart.drop", "k").get(name))
        .isNotEqualTo(resultFor("Cart.java:7 shop.Cart.add", "j").get(name));
  }

  @Test
  void aKeyStaysText() throws IOException {
    JsonObject message = resultFor("", "[a](1){0}").getAsJsonObject("message");
    assertThat(message.get("text").getAsString()).contains("\\[a\\](1){{0}}");
  }

  @Test
  void aCheckThatCannotStartLeavesNoEarlierLogBehind() throws Exception {
    Path file = write("old.sarif", "earlier");
    MainTest.run("check", "--sarif", file.toString(), "--release-after", "x", "--", "true");
    assertThat(file).content().contains("\"executionSuccessful\": false", "\"results\": []");

    MainTest.Run run = MainTest.run("check", "--sarif", file + "/x", "--", "true");
    assertThat(run.err()).contains("cannot write", "(--sarif)");
    assertThat(run.status()).isEqualTo(Check.CANNOT_START);
  }

  private JsonObject resultFor(String site, String pattern) throws IOException {
    Gson gson = new Gson();
    String json =
        """
        {totals: {closedConnections: 1}, findings: [{rule: lost-watch, severity: mistake, count: 1,
          problem: p, fix: f, site: %s, keyPattern: %s}]}
        """;
    Summary summary =
        gson.fromJson(json.formatted(gson.toJson(site), gson.toJson(pattern)), Summary.class);
    FailOn failOn = new FailOn(List.of(), new RawSettings(new Flags(), Map.of()));
    Path file = project.resolve("out.sarif");
    Sarif.write(file, CheckResult.of(summary, null, 0, failOn, 1), project);
    JsonObject log = JsonParser.parseString(Files.readString(file)).getAsJsonObject();
    JsonObject run = log.getAsJsonArray("runs").get(0).getAsJsonObject();
    return run.getAsJsonArray("results").get(0).getAsJsonObject();
  }

  private Path write(String path, String text) throws IOException {
    Files.createDirectories(project.resolve(path).getParent());
    return Files.writeString(project.resolve(path), text);
  }
}
