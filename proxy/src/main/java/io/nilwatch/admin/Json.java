package io.nilwatch.admin;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;

/** Loaded by the first API request, not at start-up. */
final class Json {
  static final Gson GSON = new GsonBuilder().serializeNulls().disableHtmlEscaping().create();

  private Json() {}
}
