package io.nilwatch.app;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The {@code NILWATCH_*} variables. An empty one counts as unset. */
record Variables(Map<String, String> environment) {
  private static final String CONFIG = Setting.VARIABLE_PREFIX + "CONFIG";
  private static final Pattern UNESCAPED_COMMA = Pattern.compile("(?<!\\\\),");

  /** Kubernetes sets such variables for a Service called nilwatch; the test scripts have theirs. */
  private static final Pattern NOT_OURS =
      Pattern.compile("NILWATCH_(TEST_.*|(.*_)?(SERVICE_HOST|PORT(_.*)?))");

  @Nullable Value configFile() {
    String path = textOf(CONFIG);
    return path.isBlank() ? null : new Value(path, Value.Source.VARIABLE, CONFIG);
  }

  Map<Setting, List<Value>> values() {
    Map<Setting, List<Value>> values = new EnumMap<>(Setting.class);
    for (Setting setting : Setting.values()) {
      String name = setting.variable();
      String text = textOf(name);
      if (!text.isBlank()) {
        List<String> items =
            setting.repeatable ? UNESCAPED_COMMA.splitAsStream(text).toList() : List.of(text);
        values.put(
            setting,
            items.stream()
                .map(item -> new Value(item.strip(), Value.Source.VARIABLE, name))
                .toList());
      }
    }
    return values;
  }

  private String textOf(String name) {
    String text = environment.getOrDefault(name, "");
    Undecoded.refuse(text, name);
    return text;
  }

  /** Refuses a likely typo. Other unknown names only get a warning: the environment is shared. */
  List<String> checkNames() {
    List<String> known = new ArrayList<>(List.of(CONFIG, Agents.NOTES));
    Arrays.stream(Setting.values()).map(Setting::variable).forEach(known::add);
    List<String> warnings = new ArrayList<>();
    for (String name : new TreeSet<>(environment.keySet())) {
      if (name.startsWith(Setting.VARIABLE_PREFIX)
          && !known.contains(name)
          && !NOT_OURS.matcher(name).matches()) {
        String nearest = Spelling.nearest(name, known);
        String message = "unknown variable " + name + "; the nearest is " + nearest;
        if (Spelling.isTypo(name, nearest)) {
          throw new SettingsException(message);
        }
        warnings.add("ignoring the " + message);
      }
    }
    return warnings;
  }

  @Override
  public String toString() {
    return "Variables";
  }
}
