package io.nilwatch.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.Rig;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.Programs;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.awaitility.core.ConditionFactory;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebDriverException;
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
      globalThis.setTimeout = (task) =>
        (globalThis.kept = globalThis.keepIf?.()) || wait(() => { refreshes++; task(); }, 100);
      """;

  private static final String CUT_TEXT =
      """
      const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
      const cut = [];
      while (texts.nextNode()) {
        const parent = texts.currentNode.parentElement;
        const range = new Range();
        range.selectNode(texts.currentNode);
        const text = range.getBoundingClientRect();
        const frame = parent.closest("td, th, summary > *, .card, main").getBoundingClientRect();
        const shown = parent.checkVisibility() && !parent.closest(".spoken") && text.width > 0;
        if (shown && range.toString().trim() && text.right > Math.min(frame.right, innerWidth) + 9) {
          cut.push(range.toString());
        }
      }
      return cut;
      """;

  /** A canvas blends the backgrounds, whatever notation their colours have. */
  private static final String CONTRAST =
      """
      const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
      const paint = (colour) => {
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
            .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
      };
      const behind = (box) =>
          box && (behind(box.parentElement), paint(getComputedStyle(box).backgroundColor));
      return Math.min(...[...document.querySelectorAll(arguments[0])].map((box) => {
        const ratio = behind(box) / paint(getComputedStyle(box).color);
        return Math.max(ratio, 1 / ratio);
      }));
      """;

  /** For each link, the figure that it shows and how many conflicts the page would list for it. */
  private static final String COUNTS =
      """
      const links = [...document.querySelectorAll(arguments[0])];
      return import("./page/api.js").then(({load}) => Promise.all(links.map(async (link) => {
        const figure = (link.querySelector(".figure") ?? link).textContent;
        const {conflicts} = await load(Object.fromEntries(new URL(link.href).searchParams));
        return [link.search, parseInt(figure), conflicts.length];
      })));
      """;

  private static final String EDIT =
      """
      const ask = (globalThis.realFetch ??= fetch);
      globalThis.fetch = async (path, options) => {
        const response = await ask(path, options);
        if (!path.startsWith("%s")) {
          return response;
        }
        const answer = await response.json();
        %s;
        return Response.json(answer);
      };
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
            new ChromeDriverService.Builder()
                .usingDriverExecutable(chromedriver)
                .usingPort(Ports.free())
                .build(),
            options);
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

  void emulateZone(String zone) {
    driver.executeCdpCommand("Emulation.setTimezoneOverride", Map.of("timezoneId", zone));
  }

  String address() {
    return driver.getCurrentUrl();
  }

  void back() {
    driver.navigate().back();
  }

  /** Tries again if a refresh moves or replaces the element just then. */
  void click(String selector) {
    patiently()
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(
            () -> {
              WebElement element = find(selector);
              // The driver would leave it under the bar that sticks to the top.
              driver.executeScript("arguments[0].scrollIntoView({block: 'center'})", element);
              element.click();
            });
    // The page holds a list that the pointer rests on.
    moveMouse(0, 0);
  }

  /** Scrolls to the element, and leaves the mouse over it. */
  void pointAt(String selector) {
    driver.executeScript("arguments[0].scrollIntoView({block: 'center'})", find(selector));
    moveMouse(edge(selector, "left") + 5, edge(selector, "top") + 5);
  }

  void moveMouse(double x, double y) {
    driver.executeCdpCommand(
        "Input.dispatchMouseEvent", Map.of("type", "mouseMoved", "x", x, "y", y));
  }

  /** With a finger, and with no scrolling first. */
  void tap(String selector) {
    Map<String, Double> at =
        Map.of("x", edge(selector, "left") + 5, "y", edge(selector, "top") + 5);
    String command = "Input.dispatchTouchEvent";
    driver.executeCdpCommand(command, Map.of("type", "touchStart", "touchPoints", List.of(at)));
    driver.executeCdpCommand(command, Map.of("type", "touchEnd", "touchPoints", List.of()));
  }

  /** Where one side of the element is in the window. */
  double edge(String selector, String side) {
    String script =
        "return document.querySelector(arguments[0]).getBoundingClientRect()[arguments[1]]";
    return ((Number) driver.executeScript(script, selector, side)).doubleValue();
  }

  void assertOnScreen(String selector) {
    assertThat(edge(selector, "left")).as(selector).isNotNegative();
    assertThat(edge(selector, "top")).as(selector).isBetween(0.0, edge(selector, "bottom") - 1);
    assertThat(edge(selector, "right")).isLessThanOrEqualTo((Long) evaluate("innerWidth"));
    assertThat(edge(selector, "bottom")).isLessThanOrEqualTo((Long) evaluate("innerHeight") + 1);
  }

  long count(String selector) {
    return (Long)
        driver.executeScript("return document.querySelectorAll(arguments[0]).length", selector);
  }

  void awaitCount(String selector, long expected) {
    patiently().untilAsserted(() -> assertThat(count(selector)).as(selector).isEqualTo(expected));
  }

  /** The visible text that is cut off by a box around it, or by the window's edge. */
  List<?> cutText() {
    return (List<?>) driver.executeScript(CUT_TEXT);
  }

  void assertLinksListTheirCounts(String selector, int links) {
    @SuppressWarnings("unchecked")
    List<List<Object>> all = (List<List<Object>>) driver.executeScript(COUNTS, selector);
    assertThat(all).hasSize(links).allMatch(one -> one.get(1).equals(one.get(2)));
  }

  /** The lowest contrast among the elements, as WCAG defines it. */
  double lowestContrast(String selector) {
    return ((Number) driver.executeScript(CONTRAST, selector)).doubleValue();
  }

  /** What the clipboard gives when it is pasted into the field. */
  String pasteInto(String selector) {
    WebElement field = find(selector);
    field.sendKeys(Keys.chord(Keys.CONTROL, "v"));
    return field.getDomProperty("value");
  }

  /**
   * For a state that only a race or a large fleet brings about. It replaces any earlier edit.
   *
   * @param statement changes the proxy's {@code answer} before the page reads it
   */
  void editAnswers(String path, String statement) {
    driver.executeScript(EDIT.formatted(path, statement));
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

  /**
   * Waits for a refresh after which the expression is true, and lets no other follow until a page
   * is opened. Any later round of a fleet may miss a member.
   */
  void keepRefreshWhere(String expression) {
    driver.executeScript("globalThis.keepIf = () => " + expression);
    patiently().until(() -> (Boolean) evaluate("Boolean(globalThis.kept)"));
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

  /** Each question costs the browser time that it needs for the page. */
  private static ConditionFactory patiently() {
    return Rig.patiently().pollInterval(Duration.ofMillis(40));
  }

  private List<String> log(String type) {
    return driver.manage().logs().get(type).getAll().stream().map(LogEntry::getMessage).toList();
  }

  private static String url(JsonObject event) {
    return event.getAsJsonObject("params").getAsJsonObject("request").get("url").getAsString();
  }
}
