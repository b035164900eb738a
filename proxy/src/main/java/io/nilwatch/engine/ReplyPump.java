package io.nilwatch.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.nilwatch.attribution.WriteRecorder;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.enforcement.Enforcement;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.guard.Rewinder;
import io.nilwatch.history.Recorder;
import io.nilwatch.resp.AwaitedReplies;
import io.nilwatch.resp.Canonical;
import io.nilwatch.resp.Header;
import io.nilwatch.resp.Inbox;
import io.nilwatch.resp.Reply;
import io.nilwatch.resp.ReplyScanner;
import io.nilwatch.session.Backlog;
import io.nilwatch.session.Profile;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.Session;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.topology.NodePorts.NoPortException;
import io.nilwatch.topology.Rewriter;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Carries the server's replies to the client. All but a few pass through untouched. */
final class ReplyPump {
  /** What is held whole to be rewritten. Past its limit it is forwarded unchanged. */
  private enum Held {
    REPLY(16 * 1024 * 1024),
    /** Of a commit. */
    ELEMENT(16 * 1024 * 1024),
    /** An event or notification is short; a longer push is somebody's message. */
    PUSH(256 * 1024);

    final int maxBytes;

    Held(int maxBytes) {
      this.maxBytes = maxBytes;
    }
  }

  private record Rewrite(Held held, UnaryOperator<Reply> change) {}

  /** What becomes of the current reply. */
  private enum Fate {
    FORWARD,
    /** An error of the proxy's has taken its place. */
    DROP,
    /** It answers one of the proxy's own commands. */
    KEEP
  }

  private final Inbox inbox;
  private final ReplyScanner scanner = new ReplyScanner();
  private final AwaitedReplies awaited = new AwaitedReplies();
  private final RelayedSocket client;
  private final Link link;
  private final Profile profile;
  private final Backlog backlog;
  private final ReplyMatcher matcher;
  private final Session session;
  private final Guards guards;
  private final Recorder recorder;
  private final @Nullable Enforcement enforcement;
  private final Rewriter rewriter;
  private final @Nullable WriteRecorder fleetWrites;

  private Fate fate = Fate.FORWARD;

  private @Nullable Rewrite rewrite;
  private boolean delaying;

  /** Takes the place of the error that the server is about to give the proxy's aborting EXEC. */
  private @Nullable String abortError;

  ReplyPump(Inbox inbox, EngineFactory.Route route, Link link, Features features) {
    this.fleetWrites = features.fleetWrites();
    this.inbox = inbox;
    this.client = route.toClient();
    this.link = link;
    this.profile = features.session().profile();
    this.backlog = features.session().backlog();
    this.matcher = features.matcher();
    this.session = features.session();
    this.guards = features.guards();
    this.recorder = features.recorder();
    this.enforcement = features.enforcement();
    this.rewriter = route.rewriter();
  }

  CompletableFuture<List<Reply>> expect(int count) {
    matcher.onInjected(count);
    return awaited.expect(count);
  }

  boolean isBetweenReplies() {
    return scanner.isBetweenReplies() && inbox.size() == 0;
  }

  boolean awaitsReply() {
    return matcher.awaitsReply();
  }

  /** Whether replies are due, and none of them, nor the rest of one, is for the client. */
  boolean areOnlyOwnDue() {
    boolean midForward = fate == Fate.FORWARD && !scanner.isBetweenReplies();
    return backlog.hasInjected() && !backlog.hasClientRequests() && !midForward;
  }

  /** Returns false if the server sent something that is not RESP while the proxy awaits a reply. */
  boolean onBytes(ByteBuf bytes, long now) {
    inbox.add(bytes);
    boolean malformed = scan(now) == ReplyScanner.Stop.MALFORMED;
    if (malformed) {
      matcher.stopObserving(UnobservedReason.PROTOCOL, now);
    }
    if (rewrite != null && (malformed || inbox.size() > rewrite.held.maxBytes)) {
      rewrite = null;
    }
    if (!isScanning()) {
      inbox.clearAll();
    } else if (fate == Fate.DROP) {
      inbox.dropScanned();
    } else if (fate == Fate.FORWARD && rewrite == null) {
      inbox.clearTo(inbox.scanned());
    }
    if (enforcement != null) {
      delay(enforcement.takeReplyDelay());
    }
    inbox.forwardTo(client);
    inbox.keepRest();
    return !malformed || awaited.batches() == 0;
  }

  private void delay(long nanos) {
    if (nanos > 0 && !delaying) {
      delaying = true;
      client.setPaused(true);
      link.schedule(this::endDelay, nanos);
    }
  }

  private void endDelay() {
    delaying = false;
    client.setPaused(false);
  }

  /** Even an unobserved connection has redirections to rewrite, and aborts to explain. */
  private boolean isScanning() {
    return matcher.hasFrames() || matcher.isFollowing() || fate != Fate.FORWARD || rewrite != null;
  }

  private ReplyScanner.Stop scan(long now) {
    while (isScanning()) {
      if (scanner.isBetweenReplies() && !passUnremarkable(now)) {
        break;
      }
      ReplyScanner.Stop stop = scanner.scan(inbox.buffer(), inbox.scanned());
      recorder.onReplyBytes(inbox.buffer(), inbox.scanned(), scanner.position());
      inbox.scannedTo(scanner.position());
      switch (stop) {
        case START -> onStart(scanner.header(), now);
        case ELEMENT -> onElement(scanner.header(), now);
        case END -> onEnd(now);
        case INCOMPLETE, MALFORMED -> {
          return stop;
        }
      }
    }
    return ReplyScanner.Stop.INCOMPLETE;
  }

  /** A short cut for most of all traffic. Returns whether anything is left to scan. */
  private boolean passUnremarkable(long now) {
    ByteBuf bytes = inbox.buffer();
    int at = inbox.scanned();
    while (at < bytes.writerIndex() && matcher.isNextUnremarkable()) {
      int end = Canonical.endOfScalar(bytes, at);
      if (end < 0) {
        break;
      }
      if (fleetWrites != null && matcher.oldest().command().writes()) {
        Request write = matcher.oldest();
        fleetWrites.onRan(write, scanner.header().setScalar(bytes, at), write.sentAt(), now);
      }
      matcher.onUnremarkableReply(now);
      at = end;
    }
    inbox.scannedTo(at);
    return inbox.hasUnscanned() && isScanning();
  }

  private void onStart(Header header, long now) {
    if (!matcher.isFollowing()) {
      onUnmatchedStart(header);
      return;
    }
    Request request = matcher.requestFor(header);
    String refusal = request == null ? null : onReply(request, header, now);
    if (request == null) {
      startRewrite(Held.PUSH, rewriter.forPush(profile.isNotified()));
    } else if (request.kind() == Kind.INJECTED) {
      holdFromHeader();
      fate = Fate.KEEP;
    } else if (refusal != null) {
      replaceWithError(refusal);
    } else {
      startRewrite(Held.REPLY, rewriter.forReply(request, header));
    }
    matcher.onStart(header, now);
  }

  /** Before the session sees the reply. Gives the error that takes its place, if any. */
  private @Nullable String onReply(Request request, Header header, long now) {
    if (request.kind() == Kind.INJECTED || session.isUnobserved()) {
      return null;
    }
    recorder.onReply(request, header, now);
    String refusal = enforcement == null ? null : enforcement.onReply(request, header);
    if (refusal == null && session.isInMulti() && header.isQueued()) {
      refusal = guards.errorForQueued(request);
      if (refusal != null) {
        recorder.onRefused();
      }
    }
    return refusal;
  }

  private void onUnmatchedStart(Header header) {
    if (abortError != null
        && !matcher.hasSeenExecWithArguments()
        && header.isError(Rewinder.ABORTING_EXEC_ERROR)) {
      replaceWithError(abortError);
      abortError = null;
    } else {
      startRewrite(Held.REPLY, rewriter.forReply(null, header));
    }
  }

  private void replaceWithError(String error) {
    holdFromHeader();
    fate = Fate.DROP;
    client.write(("-" + error + "\r\n").getBytes(UTF_8));
  }

  void rewordNextAbort(String error) {
    abortError = error;
  }

  private void onElement(Header header, long now) {
    if (rewrite != null && rewrite.held == Held.ELEMENT) {
      finishRewrite();
    }
    Request queued = matcher.requestForElement();
    if (queued != null && queued.kind() == Kind.TOPOLOGY) {
      startRewrite(Held.ELEMENT, rewriter.forReply(queued, header));
    }
    recorder.onElement(queued, header, now);
    matcher.onElement(header, now);
  }

  private void onEnd(long now) {
    matcher.onEnd(now);
    recorder.onReplyEnd(now);
    finishRewrite();
    Fate ended = fate;
    if (ended != Fate.FORWARD) {
      fate = Fate.FORWARD;
      Reply own = ended == Fate.KEEP ? Reply.decode(inbox.buffer()) : null;
      inbox.dropScanned();
      if (own != null) {
        awaited.answer(own);
      }
    }
  }

  private void holdFromHeader() {
    inbox.clearTo(scanner.headerStart());
    inbox.forwardTo(client);
  }

  private void startRewrite(Held held, @Nullable UnaryOperator<Reply> change) {
    if (change != null) {
      holdFromHeader();
      rewrite = new Rewrite(held, change);
    }
  }

  private void finishRewrite() {
    Rewrite whole = rewrite;
    if (whole == null) {
      return;
    }
    rewrite = null;
    ByteBuf held = inbox.buffer().duplicate();
    Reply original = Reply.decode(held);
    Reply rewritten;
    try {
      rewritten = whole.change.apply(original);
    } catch (NoPortException e) {
      // An error in place of a push would be taken for the next command's reply.
      boolean answers = whole.held != Held.PUSH;
      rewritten = answers ? new Reply('-', "ERR " + e.getMessage(), List.of()) : null;
    }
    if (!original.equals(rewritten)) {
      inbox.dropTo(held.readerIndex());
      if (rewritten != null) {
        client.write(rewritten.encode(new StringBuilder()).toString().getBytes(ISO_8859_1));
      }
    }
  }

  /** Adds a reply of the proxy's own, in the place of the one that has just been kept. */
  void answer(String reply) {
    if (!scanner.isBetweenReplies()) {
      throw new IllegalStateException("an answer would land inside another reply");
    }
    client.write(reply.getBytes(UTF_8));
  }

  void close() {
    inbox.release();
    awaited.failAll(new CancellationException());
  }
}
