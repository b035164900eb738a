package io.nilwatch.relay;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.resp.Reply;
import io.nilwatch.resp.ReplyScanner;
import io.nilwatch.rules.CrossSlot;
import io.nilwatch.session.Blindness;
import io.nilwatch.session.ReplyMatcher;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Carries the server's replies to the client, less those to the proxy's own commands. */
final class ReplyPump {
  private static final int MAX_ELEMENTS_KEPT = 32;

  private final Inbox inbox = new Inbox();
  private final ReplyScanner scanner = new ReplyScanner();
  private final AwaitedReplies awaited = new AwaitedReplies();
  private final Channel client;
  private final ReplyMatcher matcher;
  private final CrossSlot crossSlot;

  /** Whether the current reply is kept from the client. */
  private boolean hiding;

  private @Nullable Reply injected;
  private boolean unflushed;

  ReplyPump(Channel client, Pipework parts) {
    this.client = client;
    this.matcher = parts.matcher();
    this.crossSlot = parts.crossSlot();
  }

  CompletableFuture<List<Reply>> expect(int count) {
    matcher.onInjected(count);
    return awaited.expect(count);
  }

  /** Returns false if the server sent something that is not RESP while the proxy awaits a reply. */
  boolean onBytes(ByteBuf bytes) {
    inbox.add(bytes, client.alloc());
    long now = System.nanoTime();
    ReplyScanner.Step step = scan(now);
    boolean lost = step == ReplyScanner.Step.MALFORMED && awaited.batches() > 0;
    if (step == ReplyScanner.Step.MALFORMED) {
      matcher.goBlind(Blindness.PROTOCOL, now);
    }
    if (hiding) {
      inbox.dropScanned();
    } else if (matcher.isFollowing()) {
      inbox.clearTo(inbox.scanned());
    } else {
      inbox.clearAll();
    }
    if (inbox.forwardTo(client) || unflushed) {
      unflushed = false;
      client.flush();
    }
    return !lost;
  }

  private ReplyScanner.Step scan(long now) {
    while (hiding || matcher.isFollowing()) {
      ReplyScanner.Step step = scanner.scan(inbox.buffer(), inbox.scanned());
      inbox.scannedTo(scanner.position());
      switch (step) {
        case START -> onStart(scanner.header(), now);
        case ELEMENT -> onElement(scanner.header(), now);
        case END -> onEnd(now);
        case INCOMPLETE, MALFORMED -> {
          return step;
        }
      }
    }
    return ReplyScanner.Step.INCOMPLETE;
  }

  private void onStart(Header header, long now) {
    Request request = matcher.requestFor(header);
    if (request != null && request.kind() == Kind.INJECTED) {
      Reply start = Reply.of(header);
      injected = new Reply(start.type(), start.text(), new ArrayList<>());
      hide();
    } else if (request != null && request.keyCount() > 0) {
      String refusal = crossSlot.onReply(request, header);
      if (refusal != null) {
        hide();
        write("-" + refusal + "\r\n");
      }
    }
    matcher.onStart(header, now);
  }

  /** The header stays readable: it is not cleared, so its buffer is not handed on. */
  private void hide() {
    inbox.clearTo(scanner.headerStart());
    unflushed |= inbox.forwardTo(client);
    hiding = true;
  }

  private void onElement(Header header, long now) {
    if (injected == null) {
      matcher.onElement(header, now);
    } else if (injected.items().size() < MAX_ELEMENTS_KEPT) {
      injected.items().add(Reply.of(header));
    }
  }

  private void onEnd(long now) {
    matcher.onEnd(now);
    if (hiding) {
      hiding = false;
      inbox.dropScanned();
      Reply reply = injected;
      injected = null;
      if (reply != null) {
        awaited.answer(reply);
      }
    }
  }

  /** Adds a reply of the proxy's own, in the place of the one that has just been hidden. */
  void answer(String reply) {
    if (!scanner.isBetweenReplies()) {
      throw new IllegalStateException("an answer would land inside another reply");
    }
    write(reply);
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void write(String reply) {
    client.write(ByteBufUtil.writeUtf8(client.alloc(), reply), client.voidPromise());
    unflushed = true;
  }

  void close() {
    inbox.release();
    awaited.failAll(new ClosedChannelException());
  }
}
