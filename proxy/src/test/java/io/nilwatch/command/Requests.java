package io.nilwatch.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nilwatch.kit.RawClient;
import io.nilwatch.resp.RequestScanner;

/** Makes requests as the relay does. */
public final class Requests {
  private Requests() {}

  public static ByteBuf bytes(String latin1) {
    return Unpooled.wrappedBuffer(latin1.getBytes(ISO_8859_1));
  }

  public static Request withFields(String... command) {
    Request request = of(BuiltinCommands.TABLE, String.join(" ", command));
    KeptFields.keep(request, bytes(RawClient.encode(command)), 0);
    return request;
  }

  public static Request of(CommandTable table, String command) {
    Request request = new Request();
    request.prepare(table, true);
    String encoded = command.isEmpty() ? "\r\n" : RawClient.encode(command.split(" "));
    new RequestScanner().scan(bytes(encoded), 0, request);
    request.complete();
    return request;
  }
}
