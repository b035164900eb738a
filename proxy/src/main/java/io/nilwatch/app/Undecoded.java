package io.nilwatch.app;

/**
 * The JVM decodes arguments and variables by the locale, and replaces what it cannot. A glob so
 * changed would match nothing, and a key that was to be redacted would be shown.
 */
final class Undecoded {
  private static final char REPLACEMENT = '\ufffd';

  private Undecoded() {}

  static void refuse(String text, String place) {
    if (text.indexOf(REPLACEMENT) >= 0) {
      throw new SettingsException(
          place
              + " has bytes that this locale cannot read; write it in UTF-8, and set LC_ALL=C.UTF-8");
    }
  }
}
