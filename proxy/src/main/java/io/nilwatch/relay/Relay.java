package io.nilwatch.relay;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.concurrent.ScheduledFuture;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Backlog;
import io.nilwatch.session.Blindness;
import io.nilwatch.session.Client;
import io.nilwatch.session.Session;
import io.nilwatch.topology.Rewriter;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;

/** A client's connection and its own connection to the server. Each pauses and closes the other. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Relay implements Link {
  private static final int MAX_HELD = 64 * 1024;
  private static final long STALL = TimeUnit.SECONDS.toNanos(1);
  private static final long BLOCKED_AT_EOF = TimeUnit.MILLISECONDS.toNanos(100);

  private final Channel client;
  private final Channel server;
  private final Buffers buffers;
  private final Poller poller;
  private final LoopClock clock;
  private final Outlet toClient;
  private final Outlet toServer;
  private final Dialer serverName;
  private final ProxyEvents events;
  private final Session session;
  private final Guards guards;
  private final RequestPump requests;
  private final ReplyPump replies;
  private final List<ScheduledFuture<?>> timers = new ArrayList<>(1);

  /** Whether both sides were being read when last looked at, and nothing was being wound up. */
  private boolean atEase;

  private long serverReads;
  private boolean watchingForStall;
  private boolean inputEnded;
  private boolean outputEnded;
  private boolean spared;
  private boolean draining;
  private boolean ignoringClient;
  private boolean closed;

  Relay(
      Channel client,
      Dialer.Dialed dialed,
      Client identity,
      Node node,
      Rewriter rewriter,
      Shared shared) {
    this.client = client;
    this.server = dialed.channel();
    this.buffers = shared.buffers();
    this.poller = shared.poller();
    this.clock = shared.clock();
    toClient = new Outlet(client, buffers, this::closeForMemory);
    toServer = new Outlet(server, buffers, this::closeForMemory);
    this.serverName = node.dialer();
    this.events = shared.events();
    ClientSides sides =
        new ClientSides(
            node.sides(), this, this::acceptsInjection, dialed.address(), node.dialer());
    Pipework parts = Pipework.assemble(identity, this, sides, node, shared);
    session = parts.session();
    guards = parts.guards();
    requests =
        new RequestPump(
            new Inbox(client.alloc()), toServer, parts, node.discovery(), shared.requests());
    replies = new ReplyPump(new Inbox(server.alloc()), toClient, this, parts, rewriter);
  }

  void start(Runnable onClosed) {
    // After a failed write the server's last words, an error for instance, are still to be read.
    server.config().setOption(ChannelOption.AUTO_CLOSE, false);
    new ServerSide().takeOver(server);
    new ClientSide().takeOver(client);
    client.closeFuture().addListener(done -> close(CloseCause.CLIENT_CLOSED));
    client.closeFuture().addListener(done -> onClosed.run());
    server
        .closeFuture()
        .addListener(
            done -> close(inputEnded ? CloseCause.CLIENT_CLOSED : CloseCause.SERVER_CLOSED));
    regulate();
  }

  boolean hasWindow() {
    return !session.watches().isEmpty();
  }

  private boolean acceptsInjection() {
    return session.acceptsInjection() && isFlowing() && !guards.isBusy();
  }

  ConnectionView view() {
    return ConnectionView.of(session, serverName.toString(), now());
  }

  /**
   * Closes at the first moment at which the client could carry on with a new connection.
   *
   * @param spare whether to serve it until it has finished a transaction of its own
   */
  void drain(boolean spare) {
    spared = spare;
    draining |= !spare;
    atEase = false;
    regulate();
  }

  private boolean isBetweenTransactions() {
    return !session.isBlind()
        && !hasWindow()
        && !session.isInMulti()
        && session.backlog().isEmpty()
        && requests.bytesHeld() == 0
        && !requests.isStreaming()
        && replies.isBetweenReplies();
  }

  /** Whether the client will be between transactions once it has the replies that it is owed. */
  private boolean hasSentWholeTransactions() {
    return !session.isBlind()
        && !session.backlog().isWatchSent()
        && !session.backlog().isMultiSent()
        && requests.bytesHeld() == 0
        && !requests.isStreaming();
  }

  /** Decides which side may be read, after anything that could change the answer. */
  private void regulate() {
    if (atEase && toClient.keepsUp() && toServer.keepsUp() && requests.isPassing()) {
      return;
    }
    draining |= spared && (session.backlog().isWatchSent() || session.backlog().isMultiSent());
    if (draining && isBetweenTransactions()) {
      close(CloseCause.SHUTDOWN);
    }
    if (closed) {
      return;
    }
    // A client that always has a request under way would otherwise be cut at the deadline.
    ignoringClient |= draining && hasSentWholeTransactions();
    Backlog backlog = session.backlog();
    boolean backedUp = requests.isHolding() && requests.bytesHeld() > MAX_HELD;
    boolean onlyOursDue = backlog.hasInjected() && !backlog.hasClientRequests();
    setAutoRead(client, server.isWritable() && !backedUp);
    setAutoRead(server, client.isWritable() || onlyOursDue);
    atEase =
        client.config().isAutoRead()
            && server.config().isAutoRead()
            && !(spared || draining || inputEnded);
    if (backedUp && !client.isWritable() && !watchingForStall) {
      watchingForStall = true;
      long reads = serverReads;
      schedule(() -> checkStall(reads), STALL);
    }
    if (requests.isCutOff() || (inputEnded && !requests.isHolding())) {
      endOutput();
    }
  }

  /** Netty closes a channel that is asked to read after its input has ended. */
  private static void setAutoRead(Channel channel, boolean read) {
    if (channel.config().isAutoRead() != read && !((DuplexChannel) channel).isInputShutdown()) {
      channel.config().setAutoRead(read);
    }
  }

  /**
   * The proxy waits for a reply, the reply waits for the client to read, and the client may not
   * read until it has written everything. The server would have buffered, so the proxy gives way.
   */
  private void checkStall(long readsBefore) {
    watchingForStall = false;
    if (serverReads == readsBefore && requests.isHolding() && !server.config().isAutoRead()) {
      requests.stopObserving(Blindness.STALLED, now());
    }
    pump();
  }

  private void pump() {
    if (!closed) {
      requests.run();
      regulate();
    }
  }

  /**
   * The server must learn of the client's end as it would directly, or a pop could go to nobody.
   */
  private void endOutput() {
    if (!outputEnded) {
      outputEnded = true;
      toServer.drain().addListener(flushed -> ((DuplexChannel) server).shutdownOutput());
    }
  }

  private void onInputEnded() {
    inputEnded = true;
    atEase = false;
    regulate();
    endOutputIfBlocked();
  }

  /** The server never runs what is behind a blocked command of a client that has left. */
  private void endOutputIfBlocked() {
    if (!outputEnded) {
      long reads = serverReads;
      schedule(
          () -> {
            if (serverReads == reads && session.backlog().mayBeBlocked()) {
              endOutput();
            }
            endOutputIfBlocked();
          },
          BLOCKED_AT_EOF);
    }
  }

  /** What was read from either side still reaches the other. */
  private void close(CloseCause cause) {
    if (closed) {
      return;
    }
    closed = true;
    timers.forEach(timer -> timer.cancel(false));
    events.onConnectionClosed(client.eventLoop().isShuttingDown() ? CloseCause.SHUTDOWN : cause);
    // Later, because a write can close a channel in the middle of a scan.
    client.eventLoop().execute(this::dismantle);
  }

  private void closeForMemory() {
    if (!closed) {
      events.onWarning("Closed a connection for lack of direct memory: too many read too slowly.");
      close(CloseCause.OUT_OF_MEMORY);
    }
  }

  private void dismantle() {
    toClient.drain().addListener(ChannelFutureListener.CLOSE);
    toServer.drain().addListener(ChannelFutureListener.CLOSE);
    // Closing with input unread would reset the connection, and lose what was just sent.
    setAutoRead(client, true);
    setAutoRead(server, true);
    session.close(now());
    requests.close();
    replies.close();
  }

  @Override
  public CompletableFuture<List<Reply>> inject(Batch batch) {
    if (closed || outputEnded || session.isBlind()) {
      return CompletableFuture.failedFuture(new ClosedChannelException());
    }
    requests.insert(batch);
    CompletableFuture<List<Reply>> future = replies.expect(batch.count());
    wake();
    return future;
  }

  @Override
  public void forwardInstead(Batch command) {
    requests.insert(command);
  }

  @Override
  public void answer(String reply) {
    replies.answer(reply);
  }

  @Override
  public boolean isFlowing() {
    return !closed && !inputEnded && !requests.isStreaming() && client.isWritable();
  }

  @Override
  public void wake() {
    client.eventLoop().execute(() -> guarded(this::pump));
  }

  @Override
  public void closeAsLost() {
    close(CloseCause.SESSION_LOST);
  }

  @Override
  public void fail(Throwable bug) {
    if (!closed && !outputEnded) {
      events.onBug(bug);
      close(CloseCause.INTERNAL_ERROR);
    }
  }

  @Override
  public long now() {
    return clock.now();
  }

  @Override
  public void schedule(Runnable task, long delayNanos) {
    if (!closed) {
      timers.removeIf(ScheduledFuture::isDone);
      timers.add(
          client.eventLoop().schedule(() -> guarded(task), delayNanos, TimeUnit.NANOSECONDS));
    }
  }

  private void guarded(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException bug) {
      fail(bug);
    } catch (OutOfMemoryError noDirectMemory) {
      closeForMemory();
    }
  }

  private abstract class End extends ChannelInboundHandlerAdapter implements Consumer<ByteBuf> {
    abstract void onBytes(ByteBuf bytes);

    void takeOver(Channel channel) {
      poller.lendTo(channel, this);
      EarlyInput.handOver(channel, this);
    }

    @Override
    public void accept(ByteBuf bytes) {
      try {
        if (!closed) {
          onBytes(bytes);
          regulate();
        }
      } catch (OutOfMemoryError noDirectMemory) {
        closeForMemory();
      } catch (Throwable bug) {
        events.onBug(bug);
        close(CloseCause.INTERNAL_ERROR);
      }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      accept(buffers.open(message));
      buffers.done(message);
    }

    /** Nothing further along cares. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {}

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      // This can fire in the middle of a scan, when what is held is not known yet.
      wake();
    }

    /** After an I/O error the transport closes the channel itself. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      if (cause.getCause() instanceof SSLException || cause instanceof SSLException) {
        context.close();
      } else if (cause instanceof OutOfMemoryError) {
        closeForMemory();
      } else if (!(cause instanceof IOException)) {
        fail(cause);
      }
    }
  }

  private final class ClientSide extends End {
    @Override
    void onBytes(ByteBuf bytes) {
      if (!ignoringClient) {
        requests.onBytes(bytes, clock.ofRead());
      }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (!inputEnded
          && (event instanceof ChannelInputShutdownEvent
              || event instanceof SslCloseCompletionEvent)) {
        onInputEnded();
      }
    }
  }

  private final class ServerSide extends End {
    @Override
    void onBytes(ByteBuf bytes) {
      serverReads++;
      if (!replies.onBytes(bytes, clock.ofRead())) {
        closeAsLost();
      } else if (requests.isHolding() && !closed) {
        requests.run();
      }
    }
  }
}
