package io.nilwatch.micro;

import io.netty.buffer.ByteBuf;
import io.nilwatch.engine.ConnectionEngine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Follows one CAS attempt from WATCH to its commit, through a connection's whole engine. */
@State(Scope.Thread)
public class Sessions {
  private record RoundTrip(ByteBuf commands, ByteBuf replies) {}

  @Param({"1", "4"})
  public int keys;

  private final Engines engines = new Engines();
  private final ConnectionEngine engine = engines.connect();
  private RoundTrip[] attempt = {};

  @Setup
  public void encode() {
    List<String> names = IntStream.range(0, keys).mapToObj(i -> "counter:{7}:" + i).toList();
    String all = String.join(" ", names);
    List<String> transaction = new ArrayList<>(List.of("MULTI"));
    names.forEach(name -> transaction.add("SET " + name + " 42"));
    transaction.add("EXEC");
    String ok = "+OK\r\n";
    attempt =
        new RoundTrip[] {
          roundTrip(List.of("WATCH " + all), ok),
          keys == 1
              ? roundTrip(List.of("GET " + all), Wire.bulk("41"))
              : roundTrip(List.of("MGET " + all), Wire.array(Collections.nCopies(keys, "41"))),
          roundTrip(
              transaction, ok + "+QUEUED\r\n".repeat(keys) + "*" + keys + "\r\n" + ok.repeat(keys))
        };
    engine.start();
    if (cas() != 1 || cas() != 2 || engine.hasWindow()) {
      throw new IllegalStateException("The engine did not follow the attempts");
    }
  }

  @Benchmark
  public long cas() {
    for (RoundTrip roundTrip : attempt) {
      engine.onClientBytes(roundTrip.commands().readerIndex(0), engines.now());
      engine.onServerBytes(roundTrip.replies().readerIndex(0), engines.now());
      engine.onRepliesSent();
    }
    return engines.firstTryCommits;
  }

  private static RoundTrip roundTrip(List<String> commands, String replies) {
    return new RoundTrip(Wire.commands(commands), Wire.bytes(replies));
  }
}
