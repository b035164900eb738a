package io.nilwatch.app;

/**
 * A setting's text, as it was given.
 *
 * @param place where, such as {@code NILWATCH_LISTEN} or {@code nilwatch.yaml:3: listen}
 */
record Value(String text, Source source, String place) {
  /** Each beats those before it. */
  enum Source {
    DEFAULT,
    FILE,
    VARIABLE,
    FLAG
  }

  /** Another text from the same place. */
  Value with(String other) {
    return new Value(other, source, place);
  }

  SettingsException refuse(String problem) {
    return new SettingsException(place + ": " + problem);
  }

  /** Quotes the text, unless it might be an address with a password in it. */
  SettingsException isNot(String expected) {
    boolean safe = !text.contains("@") && !text.contains("://");
    return refuse((safe ? "'" + text + "'" : "the value") + " is not " + expected);
  }

  @Override
  public String toString() {
    return "Value[" + place + "]";
  }
}
