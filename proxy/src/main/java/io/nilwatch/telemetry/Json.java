package io.nilwatch.telemetry;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;

/** How the API and the log spell records. Loaded by the first that needs it, not at start-up. */
public final class Json {
  public static final Gson GSON = new GsonBuilder().serializeNulls().disableHtmlEscaping().create();

  private Json() {}
}
