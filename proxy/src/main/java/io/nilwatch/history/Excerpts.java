package io.nilwatch.history;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.session.BriefCommand;
import io.nilwatch.session.RecentCommands;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Picks from an open attempt what advice and healing show of it. */
final class Excerpts implements RecentCommands {
  private static final int MAX_STEPS = 8;

  /** Further from a use of the window's keys than this, commands are likely a later borrower's. */
  private static final int MAX_AFTER_USE = 3;

  /** A longer key is left out whole: cut short, it might no longer be known for a secret. */
  private static final int MAX_KEY_BYTES = 200;

  private static final BriefCommand GAP = new BriefCommand("...", null, false);

  private final OpenAttempt attempt;

  Excerpts(OpenAttempt attempt) {
    this.attempt = attempt;
  }

  @Override
  public Map<Long, Opener> openers() {
    Map<Long, Opener> openers = new HashMap<>();
    int sinceUse = 0;
    for (Operation command : attempt.before()) {
      if (command.window == 0 || !namesKey(command)) {
        continue;
      }
      List<BriefCommand> steps =
          openers
              .computeIfAbsent(
                  command.window, id -> new Opener(command.client(), new ArrayList<>()))
              .commands();
      boolean uses = command.is(Kind.WATCH) || command.guard() == Operation.Guard.ITS_KEYS;
      if (uses && sinceUse > MAX_AFTER_USE && !steps.isEmpty()) {
        addLatest(steps, GAP);
      }
      sinceUse = uses ? 0 : sinceUse + 1;
      if (sinceUse <= MAX_AFTER_USE) {
        addLatest(steps, stepOf(command));
      }
    }
    return openers;
  }

  private static void addLatest(List<BriefCommand> steps, BriefCommand step) {
    if (steps.size() == MAX_STEPS) {
      steps.remove(0);
    }
    steps.add(step);
  }

  @Override
  public List<BriefCommand> transaction() {
    List<BriefCommand> steps = new ArrayList<>();
    for (Operation command : attempt.queued()) {
      if (command.wasQueued() && namesKey(command) && steps.size() < MAX_STEPS) {
        steps.add(steps.size() < MAX_STEPS - 1 ? stepOf(command) : GAP);
      }
    }
    if (attempt.cutShort && steps.size() < MAX_STEPS) {
      steps.add(GAP);
    }
    return steps;
  }

  private static boolean namesKey(Operation command) {
    return !command.keys().isEmpty() || command.hasHiddenKeys();
  }

  private static BriefCommand stepOf(Operation command) {
    Key first = command.firstKey();
    Key shown = first != null && first.latin1().length() <= MAX_KEY_BYTES ? first : null;
    return new BriefCommand(
        command.command().name(), shown, command.keys().size() > (shown == null ? 0 : 1));
  }
}
