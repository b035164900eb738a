package io.nilwatch.command;

import io.netty.buffer.ByteBuf;
import io.nilwatch.note.Note;
import io.nilwatch.resp.ArgumentSink;
import io.nilwatch.resp.Header;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the proxy keeps of one command: which it is, its keys, and the few other arguments that
 * matter. Instances are reused, so that plain traffic allocates nothing.
 */
public final class Request implements ArgumentSink {
  /** Arguments up to this size are part of what any connection costs. */
  public static final int SMALL_BYTES = 256;

  private static final int MAX_ECHO = 64;
  private static final int MAX_PREFIX = 16;
  private static final int BYTES_WORTH_KEEPING = 768;
  private static final int KEYS_WORTH_KEEPING = 32;
  private static final int[] NO_KEYS = {};

  final Arguments arguments = new Arguments();
  private CommandTable table = BuiltinCommands.TABLE;
  private boolean keepsReadKeys;
  private Command command = Command.EMPTY;
  private int argumentCount;

  /** A position in {@link #arguments}; complemented for a key that may be written. */
  private int firstKey;

  private int[] laterKeys = NO_KEYS;

  /** The key that was hashed last, or -1: most questions are about the same one in a row. */
  private int hashedKey = -1;

  private int hash;

  /** What that key was last found to be equal to. */
  private @Nullable Key matched;

  private int keyCount;
  private boolean hiddenKeys;
  private long sentAt;

  /** This one belongs to {@link KeptFields}. */
  boolean allFields;

  /** What the rules have read of the command, which this package need not know. */
  public interface Read {}

  /** Makes the request worth keeping until its reply. */
  public @Nullable Read details;

  /** What an agent said of it. Not to be changed while it is in a queue. */
  public Note note = Note.NONE;

  // These two belong to the queue that the request is in.
  public @Nullable Request next;
  public long countedBehind;

  /**
   * Sets how the next command is read.
   *
   * @param keepsReadKeys false if only the keys of writes are of interest
   */
  public void prepare(CommandTable table, boolean keepsReadKeys) {
    this.table = table;
    this.keepsReadKeys = keepsReadKeys;
  }

  @Override
  public void begin(int argumentCount) {
    become(argumentCount == 0 ? Command.EMPTY : Command.UNKNOWN);
    this.argumentCount = argumentCount;
  }

  /** Turns this into a command of which nothing else is known. */
  public void become(Command command) {
    this.command = command;
    dropArguments();
    if (keyCount > KEYS_WORTH_KEEPING) {
      laterKeys = NO_KEYS;
    }
    argumentCount = 0;
    keyCount = 0;
    hashedKey = -1;
    matched = null;
    details = null;
    note = Note.NONE;
    hiddenKeys = false;
    allFields = false;
  }

  private void dropArguments() {
    if (arguments.heldBytes() > BYTES_WORTH_KEEPING) {
      arguments.shrink();
    } else {
      arguments.clear();
    }
  }

  @Override
  public boolean wants(int index, int length) {
    if (index == 0 || (index == 1 && command.subcommands() != null)) {
      return length <= CommandTable.MAX_NAME;
    }
    Kind kind = command.kind();
    if (kind != Kind.PLAIN && kind.readsArguments()) {
      return !hiddenKeys
          && (kind != Kind.ECHO || length <= MAX_ECHO)
          && arguments.hasRoomFor(length);
    }
    if (!keepsKeys()) {
      return index == 1 && command.leadsWithKey();
    }
    if (hiddenKeys || !arguments.hasRoomFor(length)) {
      return false;
    }
    for (KeySpec spec : command.keySpecs()) {
      if (spec.needs(index, this)) {
        return true;
      }
    }
    return command.form().needs(index, length, this);
  }

  private boolean keepsKeys() {
    return keepsReadKeys || command.writes() || !command.hasOnlyLeadingKey();
  }

  @Override
  public void take(int index, ByteBuf buffer, int offset, int length) {
    CommandTable names = index == 0 ? table : index == 1 ? command.subcommands() : null;
    if (names == null) {
      arguments.add(index, buffer, offset, length);
      return;
    }
    Command found = names.find(buffer, offset, length);
    if (found != null) {
      command = found;
    }
  }

  void becomeSimple(Command simple, int count, ByteBuf buffer, int keyOffset, int keyLength) {
    become(simple);
    argumentCount = count;
    arguments.add(1, buffer, keyOffset, keyLength);
    if (keepsKeys()) {
      firstKey = simple.writes() ? ~0 : 0;
      keyCount = 1;
    }
  }

  /** The heap that the copied arguments and the note take. */
  public int heldBytes() {
    return arguments.heldBytes() + note.bytes();
  }

  /** Before {@link #complete}, for want of memory. The command then counts as naming every key. */
  public void forgetKeys() {
    if (kind() == Kind.PLAIN || kind() == Kind.WATCH) {
      dropArguments();
      hiddenKeys = true;
    }
  }

  /** Works out the keys, once the last argument has passed. */
  public void complete() {
    if (hiddenKeys) {
      return;
    }
    hiddenKeys = command.hasHiddenKeys();
    if (keepsKeys()) {
      for (KeySpec spec : command.keySpecs()) {
        spec.locate(this);
      }
    }
  }

  void markKeys(int first, int last, int step, boolean written) {
    for (long index = first; index <= last && index < argumentCount; index += step) {
      int position = arguments.positionOf((int) index);
      if (position < 0) {
        markEveryKey();
        return;
      }
      addKey(written ? ~position : position);
    }
  }

  private void addKey(int mark) {
    if (keyCount == 0) {
      firstKey = mark;
    } else {
      if (keyCount > laterKeys.length) {
        laterKeys = Arrays.copyOf(laterKeys, 2 * keyCount);
      }
      laterKeys[keyCount - 1] = mark;
    }
    keyCount++;
  }

  void markEveryKey() {
    hiddenKeys = true;
  }

  public Command command() {
    return command;
  }

  public Kind kind() {
    return command.kind();
  }

  /** Including the name. */
  public int argumentCount() {
    return argumentCount;
  }

  public int sizeInBytes() {
    return arguments.sizeInBytes();
  }

  public long sentAt() {
    return sentAt;
  }

  public void markSent(long now) {
    sentAt = now;
  }

  /** Whether the command may touch keys beyond those counted: a script, say, or too long a key. */
  public boolean hasHiddenKeys() {
    return hiddenKeys;
  }

  /** Whether it may change a key that is not counted. A script is taken to declare its keys. */
  public boolean hasHiddenWrites() {
    return command.hasHiddenWrites() || (hiddenKeys && command.isMeantToChange());
  }

  public int keyCount() {
    return keyCount;
  }

  public Key key(int i) {
    return arguments.key(position(i));
  }

  /** Allocates nothing, and looks at the key only if the hashes agree. */
  @SuppressWarnings("ReferenceEquality")
  public boolean keyIs(int i, Key key, int keyHash) {
    boolean is = keyHash(i) == keyHash && (matched == key || arguments.is(position(i), key));
    matched = is ? key : matched;
    return is;
  }

  public List<Key> keys() {
    List<Key> all = new ArrayList<>(keyCount);
    for (int i = 0; i < keyCount; i++) {
      all.add(key(i));
    }
    return all;
  }

  public int keyHash(int i) {
    if (hashedKey != i) {
      hashedKey = i;
      matched = null;
      hash = arguments.hash(position(i));
    }
    return hash;
  }

  /** Whether the first argument is a key. It is kept even when a read's keys are not counted. */
  public boolean hasLeadingKey() {
    return command.leadsWithKey() && arguments.count() > 0 && arguments.indexAt(0) == 1;
  }

  /** Of the key's start, up to a separator or a digit. Keys of one pattern have the same. */
  public int keyPrefixHash(int i) {
    int position = position(i);
    int start = arguments.offset(position);
    int hash = 0;
    for (int at = start; at < start + Math.min(arguments.length(position), MAX_PREFIX); at++) {
      byte next = arguments.bytes()[at];
      if (next >= '0' && next <= ':') {
        break;
      }
      hash = 31 * hash + next;
    }
    return hash;
  }

  /** Long enough that two keys are taken to be one if theirs agree. */
  public long keyDigest(int i, long seed) {
    int position = position(i);
    return Key.digest(
        arguments.bytes(), arguments.offset(position), arguments.length(position), seed);
  }

  public int keySlot(int i) {
    int position = position(i);
    return HashSlot.of(arguments.bytes(), arguments.offset(position), arguments.length(position));
  }

  public boolean mayWriteKey(int i) {
    return mark(i) < 0;
  }

  /** Key 0 of a read whose keys are not counted is its leading key. */
  private int position(int key) {
    if (keyCount == 0) {
      return 0;
    }
    return mark(key) < 0 ? ~mark(key) : mark(key);
  }

  private int mark(int key) {
    return key == 0 ? firstKey : laterKeys[key - 1];
  }

  public Change change(Header reply) {
    return command.effect().judge(this, reply);
  }

  /** Whether a write tests its key itself. */
  public boolean isConditional() {
    return command.form().isConditional(this);
  }

  /**
   * For one key, as some commands succeed without a change onto their own key or a set's member.
   */
  public Change changeOfKey(int i, Change ofCommand) {
    if (keyCount != 2 || ofCommand != Change.YES) {
      return ofCommand;
    }
    boolean smove = command.name().equals("SMOVE");
    boolean mayLeaveAlone =
        (smove && i == 1)
            || ((smove || command.name().equals("RENAME")) && keyHash(0) == keyHash(1));
    return mayLeaveAlone ? Change.MAYBE : Change.YES;
  }

  /** Whether it may write in a database that an argument names. */
  public boolean mayWriteElsewhere() {
    return command.name().equals("MOVE") || (argumentCount > 4 && command.name().equals("COPY"));
  }

  /** Whether a kept argument starts as a number or a stream's id does. */
  boolean isNumberOrId(int index) {
    int position = arguments.positionOf(index);
    if (position < 0 || arguments.length(position) == 0) {
      return false;
    }
    int offset = arguments.offset(position);
    byte[] bytes = arguments.bytes();
    boolean signed =
        (bytes[offset] == '-' || bytes[offset] == '+') && arguments.length(position) > 1;
    byte first = bytes[signed ? offset + 1 : offset];
    return (first >= '0' && first <= '9')
        || first == '.'
        || argumentIs(index, "*")
        || argumentIs(index, signed ? (bytes[offset] == '-' ? "-INF" : "+INF") : "INF");
  }

  /** An argument with one char per byte, or null if it was not kept. */
  public @Nullable String text(int index) {
    int at = arguments.positionOf(index);
    return at < 0 ? null : arguments.key(at).latin1();
  }

  public boolean argumentIs(int index, String upperCase) {
    int position = arguments.positionOf(index);
    return position >= 0 && arguments.equalsIgnoreCase(position, upperCase);
  }

  /** An argument as a number from 0 up, or -1 if it is none. */
  public long number(int index) {
    int position = arguments.positionOf(index);
    if (position < 0 || arguments.length(position) == 0 || arguments.length(position) > 10) {
      return -1;
    }
    long value = 0;
    for (int i = 0; i < arguments.length(position); i++) {
      int digit = arguments.bytes()[arguments.offset(position) + i] - '0';
      if (digit < 0 || digit > 9) {
        return -1;
      }
      value = value * 10 + digit;
    }
    return value;
  }

  /** The index of the first kept argument from {@code from} on that is this word, or -1. */
  public int find(String upperCase, int from) {
    for (int position = 0; position < arguments.count(); position++) {
      if (arguments.indexAt(position) >= from && arguments.equalsIgnoreCase(position, upperCase)) {
        return arguments.indexAt(position);
      }
    }
    return -1;
  }

  /** Whether every argument from this one on was kept. */
  public boolean isWholeFrom(int index) {
    int position = arguments.positionOf(index);
    return index >= argumentCount
        || (position >= 0 && arguments.count() - position == argumentCount - index);
  }
}
