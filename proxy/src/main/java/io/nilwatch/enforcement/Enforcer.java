package io.nilwatch.enforcement;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.CommandListener;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One enforced rule on one connection. It suspects a command as that is sent, so that only such a
 * transaction's {@code EXEC} has to wait, and decides at the command's reply, when the session's
 * state is exact.
 */
abstract class Enforcer extends CommandListener {
  /** How many of a window's keys are remembered. */
  static final int MAX_KEYS = 16;

  interface Decision {
    /** Gives the error that takes the reply's place, if any. */
    @Nullable String decide(Header reply);
  }

  final Enforcement enforcement;
  final Session session;
  private final Rule rule;

  Enforcer(Rule rule, Enforcement enforcement) {
    this.rule = rule;
    this.enforcement = enforcement;
    this.session = enforcement.session;
  }

  /**
   * A whole command is going out, and the backlog does not have it yet. Plain commands outside
   * {@code MULTI} are left out. Gives null unless the command is suspect.
   */
  abstract @Nullable Decision onSent(Request request, long now);

  /** For one that is left out there. */
  void onPlainSent(Request request) {}

  /** For a command that matters only if Redis queues it. */
  static Decision onceQueued(Runnable refusal) {
    return reply -> {
      if (reply.isQueued()) {
        refusal.run();
      }
      return null;
    };
  }

  /** Reports, and has the open transaction discarded unless another rule was first. */
  final void refuseTransaction(
      @Nullable Key key, String fix, @Nullable String innocent, List<Step> example) {
    if (enforcement.claimTransaction()) {
      enforcement.guards.refuseTransaction(abortError(key, fix));
      report(key, fix, innocent, example);
    }
  }

  final void report(@Nullable Key key, String fix, @Nullable String innocent, List<Step> example) {
    enforcement.report(
        new Finding(rule, key, session.profile().client(), example, fix, innocent, true));
  }

  final String abortError(@Nullable Key key, String fix) {
    return "EXECABORT Transaction discarded by " + explain(key, fix);
  }

  final String explain(@Nullable Key key, String fix) {
    String where = key == null ? "" : " on '" + enforcement.shared.keyText().show(key) + "'";
    return "nilwatch rule %s%s: %s %s".formatted(rule.id(), where, rule.problem(), fix);
  }

  final long releaseAfter() {
    return enforcement.shared.policy().releaseAfter().toNanos();
  }

  /** The connection's watch on a key in its current database, wherever that watch is parked. */
  final @Nullable Watch watchOn(Request request, int key) {
    for (Window window : session.watches().all()) {
      Watch watch = window.watchOn(request, key);
      if (watch != null && watch.isIn(session.profile().database())) {
        return watch;
      }
    }
    return null;
  }

  static @Nullable Key firstKeyOf(Request request) {
    return request.keyCount() == 0 ? null : request.key(0);
  }

  static Step stepOf(Request request, Key key) {
    return new Step(request.command().name(), List.of(key), request.note.site());
  }

  static Step stepOf(Request request) {
    return new Step(request.command().name(), request.keys(), request.note.site());
  }
}
