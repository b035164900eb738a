package io.nilwatch.lab.bench.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nilwatch.kit.RawClient;
import java.nio.ByteBuffer;
import java.util.List;

/** Commands that go out in one write, encoded ahead of the run. */
record Commands(ByteBuffer bytes, int count) {
  /** Each command is its arguments with spaces between them. */
  static Commands of(List<String> commands) {
    StringBuilder text = new StringBuilder();
    commands.forEach(command -> text.append(RawClient.encode(command.split(" ", -1))));
    byte[] encoded = text.toString().getBytes(ISO_8859_1);
    return new Commands(ByteBuffer.allocateDirect(encoded.length).put(encoded), commands.size());
  }

  static Commands of(String command) {
    return of(List.of(command));
  }
}
