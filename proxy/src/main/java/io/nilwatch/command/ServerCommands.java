package io.nilwatch.command;

import io.nilwatch.command.Command.Trait;
import io.nilwatch.resp.Reply;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the reply to {@code COMMAND}, over the built-in table. */
public final class ServerCommands {
  private static final int FLAGS = 2;
  private static final int FIRST_KEY = 3;
  private static final int LAST_KEY = 4;
  private static final int KEY_STEP = 5;
  private static final int KEY_SPECS = 8;
  private static final int SUBCOMMANDS = 9;

  private final TableBuilder table = BuiltinCommands.builder();

  private ServerCommands() {}

  public static CommandTable read(Reply reply) {
    ServerCommands commands = new ServerCommands();
    reply.items().forEach(commands::add);
    return commands.table.build();
  }

  private void add(Reply entry) {
    String name = entry.item(0).text().toUpperCase(Locale.ROOT).replace('|', ' ');
    entry.item(SUBCOMMANDS).items().forEach(this::add);
    Reply flags = entry.item(FLAGS);
    // Before 7.0 there are no key specifications, and the built-in table knows better.
    boolean legacy = entry.item(KEY_SPECS).isNil();
    List<KeySpec> specs = legacy ? legacySpecs(entry) : specs(entry.item(KEY_SPECS));
    if (table.has(name) && (legacy || specs == null || specs.isEmpty())) {
      return;
    }
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    if (!table.has(name)) {
      traits.add(Trait.UNFAMILIAR);
    }
    if (flags.contains("blocking")) {
      traits.add(Trait.BLOCKING);
    }
    boolean touchesData =
        flags.contains("write") || flags.contains("readonly") || flags.contains("module");
    if (specs == null || (specs.isEmpty() && (touchesData || flags.contains("movablekeys")))) {
      traits.add(Trait.HIDDEN_KEYS);
      if (flags.contains("write")) {
        traits.add(Trait.HIDDEN_WRITES);
      }
    }
    table.put(name, specs == null ? List.of() : specs, traits);
  }

  private static @Nullable List<KeySpec> legacySpecs(Reply entry) {
    if (entry.item(FLAGS).contains("movablekeys")) {
      return null;
    }
    int first = integer(entry.item(FIRST_KEY));
    int step = integer(entry.item(KEY_STEP));
    boolean written = entry.item(FLAGS).contains("write");
    return first <= 0 || step <= 0
        ? List.of()
        : List.of(new KeySpec.Range(first, integer(entry.item(LAST_KEY)), step, written));
  }

  /** Null if they do not describe every key. */
  private static @Nullable List<KeySpec> specs(Reply described) {
    List<KeySpec> specs = new ArrayList<>();
    for (Reply description : described.items()) {
      KeySpec spec = spec(description);
      if (spec == null || description.field("flags").contains("incomplete")) {
        return null;
      }
      specs.add(spec);
    }
    return specs;
  }

  private static @Nullable KeySpec spec(Reply description) {
    boolean written = !description.field("flags").contains("RO") && !isChannel(description);
    Reply begin = description.field("begin_search").field("spec");
    Reply find = description.field("find_keys").field("spec");
    int index = integer(begin.field("index"));
    int from = integer(begin.field("startfrom"));
    int last = integer(find.field("lastkey"));
    int step = integer(find.field("keystep"));
    int limit = integer(find.field("limit"));
    String form =
        description.field("begin_search").field("type").text()
            + " "
            + description.field("find_keys").field("type").text();
    if (form.equals("index range") && limit <= 1 && step > 0) {
      return new KeySpec.Range(index, last < 0 ? last : index + last, step, written);
    }
    if (form.equals("index keynum") && step > 0) {
      int countAt = index + integer(find.field("keynumidx"));
      return new KeySpec.Counted(countAt, index + integer(find.field("firstkey")), step, written);
    }
    if (form.equals("keyword range") && from > 0 && step == 1 && (last == 0 || last == -1)) {
      String keyword = begin.field("keyword").text().toUpperCase(Locale.ROOT);
      return new KeySpec.AfterKeyword(keyword, from, last == 0 ? 0 : Math.max(limit, 1), written);
    }
    return null;
  }

  /** A shard channel is hashed to a slot like a key, but holds no data. */
  private static boolean isChannel(Reply description) {
    return description.field("flags").contains("not_key");
  }

  private static int integer(Reply reply) {
    return reply.type() == ':' ? (int) reply.number() : 0;
  }
}
