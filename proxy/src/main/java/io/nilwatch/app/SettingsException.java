package io.nilwatch.app;

/** Settings that cannot be used. The message is one line that says where and why. */
public final class SettingsException extends IllegalArgumentException {
  SettingsException(String message) {
    // Libraries quote what they were given, which may be a URL with a password.
    super(message.replaceAll("(?s)://.*@", "://***@").replaceAll("\\p{Cc}+", " "));
  }
}
