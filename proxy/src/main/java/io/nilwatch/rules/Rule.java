package io.nilwatch.rules;

import java.util.Locale;
import java.util.function.Consumer;

/** Each rule's public name, what it is about, and the function that looks for it in an attempt. */
@SuppressWarnings("ImmutableEnumChecker")
public enum Rule {
  LINGERING_WATCH(
      "A watch was left open. Unless healed, it can abort the next transaction.",
      LingeringWatch::find),
  CROSS_SLOT("The keys of one transaction are in different hash slots.", CrossSlot::find),
  RETRY_WITHOUT_WATCH(
      "A transaction was repeated after a nil with no new WATCH, so unguarded.",
      RetryWithoutWatch::find),
  READ_BEFORE_WATCH(
      "A key was read before its WATCH, so a write in between goes unnoticed.",
      MisplacedReads::findBeforeWatch),
  WRITE_IN_WINDOW(
      "A connection wrote its own watched key before MULTI, which aborts its EXEC.",
      WriteInWindow::find),
  WATCH_INSIDE_MULTI(
      "A WATCH came after MULTI, where it guards nothing.", UselessWatches::findInsideMulti),
  FAILED_WATCH(
      "Redis refused a WATCH, and the transaction went ahead without it.",
      UselessWatches::findFailed),
  LOST_WATCH(
      "A transaction wrote a key unguarded, though a WATCH was sent for it.", LostWatch::find),
  MISSING_WATCH(
      "A key was read and written back with no WATCH, over another caller's write.",
      MissingWatch::find),
  ABANDONED_MULTI(
      "A MULTI was left open, so later commands are queued and do not run.",
      BrokenMulti::findAbandoned),
  WRONG_KEY(
      "The watched key is not the one in use, so the transaction is unguarded.", WrongKey::find),
  BROKEN_MULTI(
      "MULTI and EXEC did not enclose the commands that they were meant for.", BrokenMulti::find),
  FAILED_COMMAND(
      "A command of a transaction failed, so it applied in part or not at all.",
      FailedCommand::find),
  READ_INSIDE_MULTI(
      "A watched key was read only inside MULTI, too late for the write to use it.",
      MisplacedReads::findInsideMulti),
  RETRY_STORM("A loop keeps retrying on one key with no pause.", RetryStorm::find),
  FALSE_CONFLICT(
      "A transaction was aborted although what it had read did not change.", FalseConflict::find),
  ATOMIC_ALTERNATIVE("A WATCH loop does the work of one atomic command.", AtomicAlternative::find);

  final Consumer<Review> function;
  private final String problem;

  Rule(String problem, Consumer<Review> function) {
    this.problem = problem;
    this.function = function;
  }

  /** The public name, as in {@code --enforce cross-slot}. */
  public String id() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** What is wrong, in one sentence. */
  public String problem() {
    return problem;
  }

  /** The same for a sighting that was refused, and so did not do the harm. */
  public String refusal() {
    return switch (this) {
      case CROSS_SLOT -> "A command was refused, as its transaction spans hash slots.";
      case RETRY_WITHOUT_WATCH ->
          "A transaction was refused, as it followed a nil with no new WATCH.";
      case WRITE_IN_WINDOW -> "A write was refused, as it came before MULTI on a watched key.";
      case WATCH_INSIDE_MULTI -> "A transaction was refused, as its WATCH came after MULTI.";
      case FAILED_WATCH -> "A transaction was refused, as its WATCH had failed.";
      case LOST_WATCH -> "A transaction was refused, as its WATCH was lost with a connection.";
      case ABANDONED_MULTI -> "A transaction was refused, as its MULTI had been left open.";
      case RETRY_STORM -> "A transaction was refused, as its loop kept retrying with no pause.";
      default -> problem;
    };
  }

  public boolean isEnforceable() {
    return switch (this) {
      case LINGERING_WATCH,
          CROSS_SLOT,
          RETRY_WITHOUT_WATCH,
          WRITE_IN_WINDOW,
          WATCH_INSIDE_MULTI,
          FAILED_WATCH,
          LOST_WATCH,
          ABANDONED_MULTI,
          RETRY_STORM ->
          true;
      default -> false;
    };
  }
}
