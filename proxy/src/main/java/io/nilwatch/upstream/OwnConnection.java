package io.nilwatch.upstream;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.nilwatch.resp.AwaitedReplies;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Inbox;
import io.nilwatch.resp.Reply;
import io.nilwatch.resp.ReplyScanner;
import io.nilwatch.session.Credentials;
import io.nilwatch.tracking.TrackerAccess;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.EarlyInput;
import io.nilwatch.transport.Loop;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A connection on which the proxy is the client. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class OwnConnection implements TrackerAccess.Line {
  /** Stands for every reply that a closed connection still owed. */
  static final Reply LOST = new Reply('-', "LOST connection", List.of());

  private static final Reply UNANSWERED_LOGIN = new Reply('-', "WRONGPASS", List.of());

  private static final long TIMEOUT = TimeUnit.SECONDS.toNanos(10);
  private static final int MAX_REPLY_BYTES = 16 * 1024 * 1024;
  private static final int MAX_UNANSWERED = 4096;
  private static final int MAX_GATHERED = 8 * 1024;

  private final Channel channel;
  private final Future<?> timeoutChecks;
  private final AwaitedReplies awaited = new AwaitedReplies();
  private Consumer<Reply> onPush = push -> {};
  private final Runnable flush = this::flush;
  private @Nullable Loop gatherer;
  private @Nullable ByteBuf unsent;
  private int timedBatches;
  private long progressAt;
  private boolean timedOut;
  private @Nullable User user;
  private Reply hello = Reply.NIL;
  private boolean loggedOut;

  OwnConnection(Channel channel) {
    this.channel = channel;
    EarlyInput.handOver(channel, new Reader());
    channel.config().setAutoRead(true);
    timeoutChecks =
        channel.eventLoop().scheduleWithFixedDelay(this::closeIfSilent, 1, 1, TimeUnit.SECONDS);
    channel.closeFuture().addListener(closed -> timeoutChecks.cancel(false));
  }

  public static CompletableFuture<OwnConnection> open(Dialer dialer) {
    return dialer.dialFollowingName().thenApply(OwnConnection::new);
  }

  CompletableFuture<Reply> greet(User as, Batch greeting) {
    user = as;
    return send(greeting)
        .thenApply(
            replies -> {
              loggedOut = false;
              hello = replies.get(0);
              return hello;
            });
  }

  @Override
  public Reply hello() {
    return hello;
  }

  public User user() {
    return Objects.requireNonNull(user);
  }

  @Override
  public CompletableFuture<Reply> ask(String right, Supplier<CompletableFuture<List<Reply>>> send) {
    return user().tryRight(right, send).thenApply(replies -> replies.get(replies.size() - 1));
  }

  /** Fails with an {@link ErrorReply} unless every command is accepted. */
  public CompletableFuture<List<Reply>> require(Batch batch) {
    return send(batch).thenApply(ErrorReply::throwIfAny);
  }

  static Batch auth(Credentials login) {
    return Batch.of("AUTH", login.user(), login.password());
  }

  /**
   * Gives the reply to {@code AUTH}. From 7.2, Redis does not answer a wrong password while it has
   * another reply or a push to send, so a {@code HELLO} follows, whose reply shows that one is
   * missing.
   */
  CompletableFuture<Reply> logInAgain(Credentials login) {
    CompletableFuture<Reply> verdict =
        sendPatiently(auth(login)).thenApply(replies -> verdictIn(replies.get(0)));
    sendPatiently(Batch.of("HELLO"));
    return verdict;
  }

  private Reply verdictIn(Reply first) {
    if (first.type() != '*' && first.type() != '%' && !first.isError("NOAUTH")) {
      return first;
    }
    awaited.answer(first);
    return UNANSWERED_LOGIN;
  }

  /** Never fails. If the server stays silent for too long, the connection is closed. */
  @Override
  public CompletableFuture<List<Reply>> send(Batch batch) {
    if (timedBatches++ == 0) {
      progressAt = System.nanoTime();
    }
    return sendPatiently(batch).whenComplete((replies, failure) -> timedBatches--);
  }

  /** For a command that nobody is waiting for, so that a paused server costs no connection. */
  CompletableFuture<List<Reply>> sendPatiently(Batch batch) {
    CompletableFuture<List<Reply>> replies = awaited.expect(batch.count());
    if (channel.isActive()) {
      write(batch);
    } else {
      awaited.answerAll(LOST);
    }
    return replies;
  }

  /** From now on the batches of one pass of the loop go out together. */
  void gatherOn(Loop loop) {
    gatherer = loop;
  }

  private void write(Batch batch) {
    try {
      if (unsent == null) {
        unsent = channel.alloc().ioBuffer();
        if (gatherer != null) {
          gatherer.sendFirst(flush);
        }
      }
      batch.writeTo(unsent);
      if (gatherer == null || unsent.readableBytes() > MAX_GATHERED) {
        flush();
      }
    } catch (OutOfMemoryError noDirectMemory) {
      // With a batch missing, every later one would get the wrong replies.
      close();
    }
  }

  private void flush() {
    ByteBuf gathered = unsent;
    unsent = null;
    if (gathered != null) {
      channel.writeAndFlush(gathered, channel.voidPromise());
    }
  }

  private void closeIfSilent() {
    if (timedBatches > 0 && System.nanoTime() - progressAt >= TIMEOUT) {
      timedOut = true;
      close();
    }
  }

  @Override
  public void onPush(Consumer<Reply> listener) {
    onPush = listener;
  }

  @Override
  public void onClose(Runnable listener) {
    channel.closeFuture().addListener(closed -> listener.run());
  }

  @Override
  public boolean isOpen() {
    return channel.isActive();
  }

  /** As when a server ends a login together with its token. */
  boolean wasLoggedOut() {
    return loggedOut;
  }

  boolean hasTimedOut() {
    return timedOut;
  }

  /** Leaves the channel as the dialer gave it. Every reply must be in, and none being read. */
  void letGo() {
    timeoutChecks.cancel(false);
    channel.config().setAutoRead(false);
    channel.pipeline().addLast(new EarlyInput());
    channel.pipeline().remove(Reader.class).inbox.release();
  }

  boolean isIdle() {
    return awaited.batches() == 0;
  }

  @Override
  public boolean isCongested() {
    return awaited.batches() > MAX_UNANSWERED || !channel.isWritable();
  }

  @Override
  public void close() {
    flush();
    channel.close();
  }

  private final class Reader extends ChannelInboundHandlerAdapter {
    private final Inbox inbox = new Inbox(channel.alloc());
    private final ReplyScanner scanner = new ReplyScanner();

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ByteBuf bytes = (ByteBuf) message;
      try {
        inbox.add(bytes);
        deliverWholeReplies();
      } finally {
        inbox.keepRest();
        bytes.release();
      }
    }

    private void deliverWholeReplies() {
      progressAt = System.nanoTime();
      ReplyScanner.Stop step;
      do {
        step = scanner.scan(inbox.buffer(), inbox.scanned());
        inbox.scannedTo(scanner.position());
        if (step == ReplyScanner.Stop.END) {
          Reply reply = Reply.decode(inbox.buffer());
          inbox.dropScanned();
          deliver(reply);
        }
      } while (step != ReplyScanner.Stop.INCOMPLETE && step != ReplyScanner.Stop.MALFORMED);
      if (step == ReplyScanner.Stop.MALFORMED || inbox.size() > MAX_REPLY_BYTES) {
        close();
      }
    }

    private void deliver(Reply reply) {
      // In RESP3 this push is all that answers a subscription.
      if (reply.type() == '>' && !reply.item(0).text().equals("ssubscribe")) {
        onPush.accept(reply);
      } else if (isIdle()) {
        close();
      } else {
        loggedOut |= Passwords.isRefusal(reply);
        awaited.answer(reply);
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      // Frees what was gathered, since a loop that is shutting down has no end of pass.
      flush();
      inbox.release();
      awaited.answerAll(LOST);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      close();
    }
  }
}
