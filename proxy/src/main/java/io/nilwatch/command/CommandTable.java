package io.nilwatch.command;

import io.netty.buffer.ByteBuf;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds a command by the bytes of its name, in any case, without allocating. */
public final class CommandTable {
  static final int MAX_NAME = 64;

  private static final long LOWER_CASE = 0x2020202020202020L;
  private static final Pattern SHORT_WORD = Pattern.compile("[A-Z]{1,8}");

  private final List<Command> commands;
  private final @Nullable Command[] slots;
  private final int nameOffset;

  /** Short names in lower case, each in a long. Of two with one slot, the longer is left out. */
  private final long[] words;

  private final @Nullable Command[] byWord;

  /**
   * Indexes commands by name.
   *
   * @param nameOffset how much of each name belongs to the parent command
   */
  CommandTable(Collection<Command> commands, int nameOffset) {
    this.commands = List.copyOf(commands);
    this.nameOffset = nameOffset;
    this.slots = new Command[Integer.highestOneBit(commands.size() + 1) * 8];
    this.words = new long[slots.length];
    this.byWord = new Command[slots.length];
    for (Command command : commands) {
      addWord(command);
      int hash = 0;
      for (int i = nameOffset; i < command.name().length(); i++) {
        hash = 31 * hash + command.name().charAt(i);
      }
      int slot = hash & (slots.length - 1);
      while (slots[slot] != null) {
        slot = (slot + 1) & (slots.length - 1);
      }
      slots[slot] = command;
    }
  }

  private void addWord(Command command) {
    String name = command.name().substring(nameOffset);
    if (SHORT_WORD.matcher(name).matches()) {
      long word = 0;
      for (int i = name.length() - 1; i >= 0; i--) {
        word = word << Byte.SIZE | name.charAt(i);
      }
      word = lowerCase(word, name.length());
      int slot = slotOf(word);
      Command earlier = byWord[slot];
      if (earlier == null || earlier.name().length() > command.name().length()) {
        words[slot] = word;
        byWord[slot] = command;
      }
    }
  }

  /** Only a letter in either case turns into that letter. */
  private static long lowerCase(long word, int length) {
    return (word | LOWER_CASE) & (-1L >>> (Byte.SIZE * (Long.BYTES - length)));
  }

  private int slotOf(long word) {
    return (int) ((word * 0x9E3779B97F4A7C15L) >>> 40) & (words.length - 1);
  }

  List<Command> commands() {
    return commands;
  }

  @Nullable Command find(ByteBuf buffer, int offset, int length) {
    if (length > 0 && length <= Long.BYTES && offset <= buffer.capacity() - Long.BYTES) {
      long word = lowerCase(buffer.getLongLE(offset), length);
      if (words[slotOf(word)] == word) {
        return byWord[slotOf(word)];
      }
    }
    return search(buffer, offset, length);
  }

  private @Nullable Command search(ByteBuf buffer, int offset, int length) {
    int hash = 0;
    for (int i = 0; i < length; i++) {
      hash = 31 * hash + upperCase(buffer.getByte(offset + i));
    }
    for (int slot = hash & (slots.length - 1); ; slot = (slot + 1) & (slots.length - 1)) {
      Command command = slots[slot];
      if (command == null || isNamed(command.name(), buffer, offset, length)) {
        return command;
      }
    }
  }

  private boolean isNamed(String name, ByteBuf buffer, int offset, int length) {
    if (name.length() - nameOffset != length) {
      return false;
    }
    for (int i = 0; i < length; i++) {
      if (name.charAt(nameOffset + i) != upperCase(buffer.getByte(offset + i))) {
        return false;
      }
    }
    return true;
  }

  static int upperCase(byte c) {
    return c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c;
  }
}
