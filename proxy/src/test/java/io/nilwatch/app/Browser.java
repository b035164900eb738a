package io.nilwatch.app;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.kit.Programs;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;

/** Headless Chromium that can reach nothing but loopback. */
final class Browser implements AutoCloseable {
  /** The page's pause between refreshes is cut, so that the tests do not wait it out. */
  private static final String HURRY =
      """
      const wait = setTimeout;
      globalThis.refreshes = 0;
      globalThis.setTimeout = (task) => wait(() => { refreshes++; task(); }, 100);
      """;

  /** Warns that Selenium's typed DevTools bindings are missing; only raw commands are used. */
  private static final Logger CDP_BINDINGS = Logger.getLogger("org.openqa.selenium");

  private final ChromeDriver driver;

  Browser() {
    CDP_BINDINGS.setLevel(Level.OFF);
    File chromedriver = new File(Programs.fetch("chromedriver"));
    ChromeOptions options = new ChromeOptions().setBinary(Programs.fetch("chromium"));
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--disable-dev-shm-usage",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        "--host-resolver-rules=MAP site.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL", "performance", "ALL"));
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(chromedriver).build(), options);
    driver.executeCdpCommand("Page.addScriptToEvaluateOnNewDocument", Map.of("source", HURRY));
  }

  /** Opens the address in a wide, light window, and forgets what was logged before. */
  void open(String url) {
    driver.get("about:blank");
    requests();
    console();
    emulate(1280, "light");
    driver.get(url);
  }

  void emulate(int width, String scheme) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", 900, "deviceScaleFactor", 1, "mobile", false));
    driver.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
  }

  Object evaluate(String expression) {
    return driver.executeScript("return " + expression);
  }

  WebElement find(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  /** Waits until the element shows each of the texts. */
  void awaitText(String selector, String... texts) {
    patiently().untilAsserted(() -> assertThat(text(selector)).contains(texts));
  }

  String text(String selector) {
    String script = "return document.querySelector(arguments[0])?.innerText ?? ''";
    return (String) driver.executeScript(script, selector);
  }

  /** Waits until a refresh has begun and ended. */
  void awaitRefresh() {
    long before = (Long) evaluate("refreshes");
    patiently().until(() -> (Long) evaluate("refreshes") >= before + 2);
  }

  void press(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  WebElement focused() {
    return driver.switchTo().activeElement();
  }

  /** The addresses that were asked for since the last call. */
  List<String> requests() {
    return log("performance").stream()
        .map(line -> JsonParser.parseString(line).getAsJsonObject().getAsJsonObject("message"))
        .filter(event -> event.get("method").getAsString().equals("Network.requestWillBeSent"))
        .map(Browser::url)
        .toList();
  }

  /** Errors and policy violations since the last call. */
  List<String> console() {
    return log("browser");
  }

  @Override
  public void close() {
    driver.quit();
  }

  private List<String> log(String type) {
    return driver.manage().logs().get(type).getAll().stream().map(LogEntry::getMessage).toList();
  }

  private static String url(JsonObject event) {
    return event.getAsJsonObject("params").getAsJsonObject("request").get("url").getAsString();
  }
}
