package io.nilwatch.command;

import io.netty.buffer.ByteBuf;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds a command by the bytes of its name, in any case, without allocating. */
public final class CommandTable {
  static final int MAX_NAME = 64;

  private final List<Command> commands;
  private final @Nullable Command[] slots;
  private final int nameOffset;

  /**
   * Indexes commands by name.
   *
   * @param nameOffset how much of each name belongs to the parent command
   */
  CommandTable(Collection<Command> commands, int nameOffset) {
    this.commands = List.copyOf(commands);
    this.nameOffset = nameOffset;
    this.slots = new Command[Integer.highestOneBit(commands.size() + 1) * 8];
    for (Command command : commands) {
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

  List<Command> commands() {
    return commands;
  }

  @Nullable Command find(ByteBuf buffer, int offset, int length) {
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
