package io.nilwatch.history;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPart;
import io.nilwatch.command.Request;
import io.nilwatch.resp.ArgumentSink;
import io.nilwatch.resp.RequestScanner;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the rules need of a command's other arguments, read while its bytes pass. */
public final class Details implements Request.Read, ArgumentSink {
  private static final int FIRST = 2;
  private static final int MAX_FIELDS = 64;
  private static final int BYTES = 128;
  private static final List<String> TTL_OPTIONS = List.of("EX", "PX", "EXAT", "PXAT");
  private static final Set<String> ZADD_OPTIONS = Set.of("NX", "XX", "GT", "LT", "CH", "INCR");

  private final KeyPart part;
  private final int argumentCount;
  private final boolean keepsTtl;
  private final boolean setsTtl;
  private final long digest;
  private final @Nullable ReadValue[] arguments = new ReadValue[2];
  private final Set<Key> fields;
  private boolean fieldsKnown;
  private int bytes = BYTES;

  /** A negative length stands for a command that was streamed, whose arguments are unknown. */
  Details(Request sent, ByteBuf buffer, int offset, int length) {
    part = sent.command().part();
    argumentCount = sent.argumentCount();
    keepsTtl = sent.argumentIs(3, "KEEPTTL");
    setsTtl = TTL_OPTIONS.stream().anyMatch(option -> sent.argumentIs(3, option));
    fields = part.hasFields() ? new HashSet<>(2) : Set.of();
    fieldsKnown = length >= 0;
    digest = length < 0 ? sent.sentAt() : new ReadValue().add(buffer, offset, length).digest();
    if (length >= 0 && argumentCount > FIRST) {
      new RequestScanner().scan(buffer, offset, this);
    }
  }

  @Override
  public void begin(int count) {}

  @Override
  public boolean wants(int index, int length) {
    boolean field = part.isField(index, argumentCount);
    fieldsKnown &= !field || (length <= Request.SMALL_BYTES && fields.size() < MAX_FIELDS);
    return (field && fieldsKnown) || (index >= FIRST && index < FIRST + arguments.length);
  }

  @Override
  public void take(int index, ByteBuf buffer, int offset, int length) {
    if (index < FIRST + arguments.length) {
      arguments[index - FIRST] = new ReadValue().add(buffer, offset, length);
      bytes += BYTES;
    }
    if (fieldsKnown && part.isField(index, argumentCount)) {
      Key field = Key.of(ByteBufUtil.getBytes(buffer, offset, length));
      if (part != KeyPart.SCORED_MEMBERS
          || !ZADD_OPTIONS.contains(field.latin1().toUpperCase(Locale.ROOT))) {
        fields.add(field);
        bytes += BYTES + length;
      }
    }
  }

  /** The fields or members that it names. Empty if it is about the whole key; null if unknown. */
  public @Nullable Set<Key> fields() {
    return fieldsKnown || !part.hasFields() ? fields : null;
  }

  public int argumentCount() {
    return argumentCount;
  }

  public boolean keepsTtl() {
    return keepsTtl;
  }

  public boolean setsTtl() {
    return setsTtl;
  }

  /** Of the whole command, with its values. */
  public long digest() {
    return digest;
  }

  /** Argument 2 or 3, or null if there is none or it is long. */
  public @Nullable ReadValue argument(int index) {
    return arguments[index - FIRST];
  }

  int bytes() {
    return bytes;
  }
}
