package io.nilwatch.app;

import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The YAML file, read as a tree of text so that each value keeps its spelling and its line. */
final class SettingsFile {
  private static final String QUOTE_GLOBS = "put a glob that starts with * [ or { in quotes";

  private final Value path;

  SettingsFile(Value path) {
    this.path = path;
  }

  Map<Setting, List<Value>> values() {
    Map<Setting, List<Value>> values = new EnumMap<>(Setting.class);
    Node root = parse();
    if (root == null || root.getTag().equals(Tag.NULL)) {
      return values;
    }
    if (!(root instanceof MappingNode mapping)) {
      throw refuse(root, "expected lines of the form 'setting: value'");
    }
    for (NodeTuple entry : mapping.getValue()) {
      Setting setting = setting(entry.getKeyNode());
      if (values.put(setting, valuesOf(setting, entry.getValueNode())) != null) {
        throw refuse(entry.getKeyNode(), setting.key() + " is set twice");
      }
    }
    return values;
  }

  private @Nullable Node parse() {
    try (Reader reader = new UnicodeReader(Files.newInputStream(Parse.path(path)))) {
      return new Yaml().compose(reader);
    } catch (IOException e) {
      throw Parse.unreadable(path, e);
    } catch (MarkedYAMLException e) {
      // The whole message would quote the line, and with it any password.
      String problem = e.getProblem().replaceFirst("(?s)(alias|tag) .*", "$1");
      boolean star = (e.getContext() + problem).contains("alias");
      throw new SettingsException(
          "%s:%s: not valid YAML: %s%s"
              .formatted(
                  path.text(),
                  e.getProblemMark().getLine() + 1,
                  problem,
                  star ? "; " + QUOTE_GLOBS : ""));
    } catch (YAMLException e) {
      if (e.getCause() instanceof CharacterCodingException) {
        throw new SettingsException(path.text() + ": not UTF-8 text; save it as UTF-8");
      }
      if (e.getCause() instanceof IOException cause) {
        throw Parse.unreadable(path, cause);
      }
      throw new SettingsException(path.text() + ": not valid YAML: " + e.getMessage());
    }
  }

  private Setting setting(Node key) {
    String name = key instanceof ScalarNode scalar ? scalar.getValue() : "";
    for (Setting setting : Setting.values()) {
      if (setting.key().equals(name)) {
        return setting;
      }
    }
    String nearest = Spelling.nearest(name, Setting.keys());
    throw refuse(key, "unknown setting '" + name + "'; the nearest is " + nearest);
  }

  private List<Value> valuesOf(Setting setting, Node node) {
    if (node.getTag().equals(Tag.NULL)) {
      return List.of();
    }
    List<Node> items =
        setting.repeatable && node instanceof SequenceNode list ? list.getValue() : List.of(node);
    List<Value> values = new ArrayList<>();
    for (Node item : items) {
      if (!(item instanceof ScalarNode scalar)) {
        String expected = setting.repeatable ? "a list of values; " + QUOTE_GLOBS : "one value";
        throw refuse(item, setting.key() + ": expected " + expected);
      }
      values.add(
          new Value(scalar.getValue(), Value.Source.FILE, line(item) + ": " + setting.key()));
    }
    return values;
  }

  private SettingsException refuse(Node node, String problem) {
    return new SettingsException(line(node) + ": " + problem);
  }

  private String line(Node node) {
    return path.text() + ":" + (node.getStartMark().getLine() + 1);
  }
}
