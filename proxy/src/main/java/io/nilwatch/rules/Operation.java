package io.nilwatch.rules;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.resp.ArgumentSink;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.rules.Finding.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One command of a sample, with the two arguments that follow its key. */
final class Operation implements ArgumentSink {
  private static final int FIRST = 2;
  private static final List<String> TTL_OPTIONS = List.of("EX", "PX", "EXAT", "PXAT");

  final String command;
  final List<Key> keys;
  final int argumentCount;
  final boolean keepsTtl;
  final boolean setsTtl;

  /** The whole command. */
  final SampledValue request = new SampledValue();

  @Nullable SampledValue reply;
  private final @Nullable SampledValue[] arguments = new SampledValue[2];

  /** A negative length stands for a command that was streamed, whose arguments are unknown. */
  Operation(Request sent, ByteBuf bytes, int offset, int length) {
    command = sent.command().name();
    keys = sent.keys();
    argumentCount = sent.argumentCount();
    keepsTtl = sent.argumentIs(3, "KEEPTTL");
    setsTtl = TTL_OPTIONS.stream().anyMatch(option -> sent.argumentIs(3, option));
    if (length >= 0) {
      request.add(bytes, offset, length);
      new RequestScanner().scan(bytes, offset, this);
    }
  }

  @Override
  public void begin(int count) {}

  @Override
  public boolean wants(int index, int length) {
    return index >= FIRST && index < FIRST + arguments.length;
  }

  @Override
  public void take(int index, ByteBuf buffer, int offset, int length) {
    arguments[index - FIRST] = new SampledValue().add(buffer, offset, length);
  }

  /** Argument 2 or 3, or null if there is none or it is long. */
  @Nullable SampledValue argument(int index) {
    return arguments[index - FIRST];
  }

  boolean is(String... commands) {
    return List.of(commands).contains(command);
  }

  Step step() {
    return new Step(command, keys);
  }
}
