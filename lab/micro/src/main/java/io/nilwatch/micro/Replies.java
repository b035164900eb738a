package io.nilwatch.micro;

import io.netty.buffer.ByteBuf;
import io.nilwatch.resp.Canonical;
import io.nilwatch.resp.ReplyScanner;
import java.util.Collections;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Finds the end of one reply. */
@State(Scope.Thread)
public class Replies {
  private final ReplyScanner scanner = new ReplyScanner();
  private final ByteBuf string = Wire.bytes(Wire.bulk(Wire.VALUE));
  private final ByteBuf array = Wire.bytes(Wire.array(Collections.nCopies(100, Wire.VALUE)));

  @Setup
  public void check() {
    if (scanString() != string.writerIndex()
        || shortCutString() != string.writerIndex()
        || scanArrayOf100() != array.writerIndex()) {
      throw new IllegalStateException("A reply was not read to its end");
    }
  }

  @Benchmark
  public int scanString() {
    return scan(string);
  }

  @Benchmark
  public int shortCutString() {
    return Canonical.endOfScalar(string, 0);
  }

  @Benchmark
  public int scanArrayOf100() {
    return scan(array);
  }

  private int scan(ByteBuf in) {
    ReplyScanner.Stop step = scanner.scan(in, 0);
    while (step == ReplyScanner.Stop.START || step == ReplyScanner.Stop.ELEMENT) {
      step = scanner.scan(in, scanner.position());
    }
    return scanner.position();
  }
}
