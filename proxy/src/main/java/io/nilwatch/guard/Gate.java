package io.nilwatch.guard;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Something that may hold or refuse a client's command. It is asked again about a command that it,
 * or a gate behind it, has held, so {@code FORWARD} does not mean that the command has gone out.
 */
public interface Gate {
  /** A command on its way in. Valid for the length of the call. */
  interface Incoming {
    /** Its keys are known only if it {@link #isWhole}. */
    Request request();

    /** False for a long command, which is admitted on its first bytes. */
    boolean isWhole();

    /** Holds the command's bytes, from {@link #offset}. */
    ByteBuf buffer();

    int offset();

    /** How many bytes it has, or -1 unless it is whole. */
    int length();

    /** The kind of the first command to pass, among the whole ones that have arrived behind it. */
    @Nullable Kind firstBehind(Predicate<Request> test);
  }

  Admission admit(Incoming command, long now);

  /**
   * How much of a command should arrive before {@link #admit} is asked; 0 if it does not matter.
   */
  default int bytesWantedWhole() {
    return 0;
  }
}
