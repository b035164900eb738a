package io.nilwatch.command;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is known about one command or subcommand. */
public final class Command {
  /** Flags from the server's table that the proxy acts on. */
  enum Trait {
    BLOCKING,
    /** May touch keys that its arguments do not show. */
    HIDDEN_KEYS,
    /** May also change them. */
    HIDDEN_WRITES,
    /** Not in the built-in table, so it may leave state on its connection. */
    UNFAMILIAR
  }

  /** Stands for the rival's write that a provoked nil feigns. */
  public static final Command PROVOKED = new Command("(provoked)", Kind.PLAIN, Set.of());

  public static final Command INJECTED = new Command("", Kind.INJECTED, Set.of());
  static final Command EMPTY = new Command("", Kind.EMPTY, Set.of());
  static final Command UNKNOWN =
      new Command(
          "UNKNOWN", Kind.PLAIN, Set.of(Trait.HIDDEN_KEYS, Trait.HIDDEN_WRITES, Trait.UNFAMILIAR));

  /** Stands for any number of commands that need nothing but their replies counted. */
  public static final Command UNREMARKABLE = new Command("", Kind.PLAIN, Set.of());

  private static final String SCRIPTS = "(EVAL|EVALSHA|FCALL)(_RO)?";
  private static final String WHOLE_KEYSPACE = "FLUSHDB|FLUSHALL|SWAPDB|DEBUG";

  private final String name;
  private final Kind kind;
  private final KeySpec[] keySpecs;
  private final boolean writes;
  private final boolean leadsWithKey;
  private final boolean onlyLeadingKey;
  private final boolean blocking;
  private final boolean hiddenKeys;
  private final boolean hiddenWrites;
  private final boolean unfamiliar;
  private final boolean simple;
  private final boolean hashFields;
  private final KeyPart part;
  private final Form form;
  private final Effect effect;
  private final @Nullable CommandTable subcommands;

  private Command(String name, Kind kind, Set<Trait> traits) {
    this(name, kind, List.of(), traits, null);
  }

  Command(String name, List<KeySpec> specs, Set<Trait> traits, @Nullable CommandTable subcommands) {
    this(name, Kind.of(name), specs, traits, subcommands);
  }

  private Command(
      String name,
      Kind kind,
      List<KeySpec> specs,
      Set<Trait> traits,
      @Nullable CommandTable subcommands) {
    this.name = name;
    this.kind = kind;
    this.keySpecs = specs.toArray(KeySpec[]::new);
    this.writes = specs.stream().anyMatch(KeySpec::written);
    this.leadsWithKey =
        specs.stream().anyMatch(spec -> spec instanceof KeySpec.Range range && range.first() == 1);
    this.blocking = traits.contains(Trait.BLOCKING);
    boolean script = name.matches(SCRIPTS);
    this.hiddenKeys = traits.contains(Trait.HIDDEN_KEYS) || script || name.matches(WHOLE_KEYSPACE);
    this.unfamiliar = traits.contains(Trait.UNFAMILIAR);
    this.hiddenWrites = traits.contains(Trait.HIDDEN_WRITES);
    this.part = KeyPart.of(name);
    this.hashFields = part.hasFields() && name.startsWith("H");
    this.form = Form.of(name);
    this.effect = script ? Effect.SCRIPT : Effect.of(name);
    this.subcommands = subcommands;
    this.onlyLeadingKey = specs.equals(List.of(new KeySpec.Range(1, 1, 1, writes)));
    this.simple =
        kind == Kind.PLAIN && !blocking && !hiddenKeys && subcommands == null && onlyLeadingKey;
  }

  /** Upper case, and never a client's own text. */
  public String name() {
    return name;
  }

  public Kind kind() {
    return kind;
  }

  public boolean writes() {
    return writes;
  }

  /** Whether it is sent in order to change its keys, which a script or {@code XACK} need not be. */
  public boolean isMeantToChange() {
    boolean readsMostly = effect == Effect.GETEX || name.equals("PFCOUNT");
    return writes && effect != Effect.SCRIPT && effect != Effect.NEVER && !readsMostly;
  }

  boolean leadsWithKey() {
    return leadsWithKey;
  }

  boolean hasOnlyLeadingKey() {
    return onlyLeadingKey;
  }

  /** Whether it may leave state on its connection that the proxy does not know of. */
  public boolean isUnfamiliar() {
    return unfamiliar;
  }

  public boolean isBlocking() {
    return blocking;
  }

  /** Whether, with this many arguments, the first is its only key and no other matters. */
  boolean isSimple(int argumentCount) {
    return simple && !form.needsAny(argumentCount);
  }

  boolean hasHiddenKeys() {
    return hiddenKeys;
  }

  boolean hasHiddenWrites() {
    return hiddenWrites;
  }

  public KeyPart part() {
    return part;
  }

  /** Only a hash's fields are names. The members of a set are values, and are never shown. */
  public boolean hasHashFields() {
    return hashFields;
  }

  Form form() {
    return form;
  }

  KeySpec[] keySpecs() {
    return keySpecs;
  }

  Effect effect() {
    return effect;
  }

  @Nullable CommandTable subcommands() {
    return subcommands;
  }
}
