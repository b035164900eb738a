package io.nilwatch.admin;

import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;

/** The page's files. Only those listed here are served, so no request names a resource. */
final class Page {
  static final String ASSETS = "/page/";

  /** Nothing from elsewhere, nothing inline, and no API that turns text into markup. */
  static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  private static final String[] STYLES = {"base", "controls", "fleet", "rows", "sections"};

  private static final String[] SCRIPTS = {
    "api",
    "chart",
    "conflicts",
    "connections",
    "contention",
    "controls",
    "copy",
    "dom",
    "fixes",
    "hottest",
    "main",
    "members",
    "overview",
    "pointer",
    "range",
    "search",
    "sections",
    "sites",
    "terms",
    "time",
    "timeline",
    "turns",
    "verdict",
    "view",
    "words"
  };

  private Page() {}

  static Map<String, Response> byPath() {
    Map<String, Response> files = new HashMap<>();
    files.put("/", read("index.html", "text/html"));
    files.put(ASSETS + "icon.svg", read("icon.svg", "image/svg+xml"));
    for (String style : STYLES) {
      files.put(ASSETS + style + ".css", read(style + ".css", "text/css"));
    }
    for (String script : SCRIPTS) {
      files.put(ASSETS + script + ".js", read(script + ".js", "text/javascript"));
    }
    return files;
  }

  private static Response read(String name, String type) {
    try (InputStream file = requireNonNull(Page.class.getResourceAsStream(ASSETS + name), name)) {
      return new Response(OK, type + "; charset=utf-8", new String(file.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
