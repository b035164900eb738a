package io.nilwatch.doctor;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.upstream.OwnConnection;
import java.util.List;

/** A connection of the proxy's own that is logged in, and whose caller waits for each reply. */
record Connection(Endpoint endpoint, OwnConnection own) implements AutoCloseable {
  /** These say nothing of what the server will allow once it is over. */
  private static final List<String> PASSING =
      List.of("LOST ", "BUSY ", "LOADING ", "MASTERDOWN ", "CLUSTERDOWN ", "TRYAGAIN ");

  ServerInfo server() {
    return ServerInfo.fromHello(own.hello());
  }

  Trial ask(String... command) {
    return ask(Batch.of(command)).get(0);
  }

  List<Trial> ask(Batch batch) {
    List<Reply> replies = endpoint.await(() -> own.send(batch));
    for (Reply reply : replies) {
      if (PASSING.stream().anyMatch(reply::isError)) {
        throw new CannotCheck(
            reply.isError("LOST ")
                ? "It closed the connection, or stopped answering, in the middle of the checks."
                : "It answers %s. Try again when that is over.".formatted(reply.errorCode()));
      }
    }
    ByteBuf sent = Unpooled.wrappedBuffer(batch.toBytes());
    return replies.stream().map(reply -> Trial.to(Reply.decode(sent), reply)).toList();
  }

  /** For commands that change a connection's state. */
  List<Trial> askOnAnother(Batch batch) {
    try (Connection other = endpoint.connect()) {
      return other.ask(batch);
    }
  }

  /** Spares a server that is short of connections. */
  @Override
  public void close() {
    endpoint.loop.afterPass(own::close);
  }
}
