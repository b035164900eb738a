package io.nilwatch.micro;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.Request;
import io.nilwatch.command.SimpleCommands;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.session.RequestPool;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Reads one command, the long way and by the short cut. */
@State(Scope.Thread)
public class Requests {
  @Param({"GET", "SET"})
  public String command = "";

  private final RequestScanner scanner = new RequestScanner();
  private final Request request = new RequestPool().take();
  private ByteBuf in = Unpooled.EMPTY_BUFFER;

  @Setup
  public void encode() {
    in =
        Wire.commands(
            List.of(command + " key:123" + (command.equals("SET") ? " " + Wire.VALUE : "")));
    if (scanner() != in.writerIndex() || shortCut() != in.writerIndex()) {
      throw new IllegalStateException(command + " was not read to its end");
    }
  }

  @Benchmark
  public int scanner() {
    request.prepare(BuiltinCommands.TABLE, false);
    if (scanner.scan(in, 0, request) == RequestScanner.Stop.COMPLETE) {
      request.complete();
    }
    return scanner.position();
  }

  @Benchmark
  public int shortCut() {
    request.prepare(BuiltinCommands.TABLE, false);
    return SimpleCommands.read(in, 0, BuiltinCommands.TABLE, request);
  }
}
