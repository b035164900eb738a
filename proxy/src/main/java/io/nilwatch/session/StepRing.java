package io.nilwatch.session;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The latest few commands. Adding one that starts with a watched key allocates nothing. */
final class StepRing {
  static final int CAPACITY = 8;

  /** A longer key is left out whole: cut short, it might no longer be known for a secret. */
  private static final int MAX_KEY_BYTES = 200;

  private final String[] commands = new String[CAPACITY];
  private final @Nullable Key[] keys = new Key[CAPACITY];
  private final boolean[] moreKeys = new boolean[CAPACITY];
  private long added;

  void add(Request request, @Nullable Window live) {
    Key key = null;
    if (request.keyCount() > 0) {
      Watch watch = live == null ? null : live.watchOn(request, 0);
      Key first = watch == null ? request.key(0) : watch.key();
      key = first.latin1().length() <= MAX_KEY_BYTES ? first : null;
    }
    add(request.command().name(), key, request.keyCount() > (key == null ? 0 : 1));
  }

  private void add(String command, @Nullable Key key, boolean more) {
    int at = (int) (added++ % CAPACITY);
    commands[at] = command;
    keys[at] = key;
    moreKeys[at] = more;
  }

  void addGap() {
    add(Step.GAP, null, false);
  }

  long added() {
    return added;
  }

  void clear() {
    added = 0;
  }

  /** Oldest first. */
  List<Step> steps() {
    List<Step> steps = new ArrayList<>();
    for (long i = Math.max(0, added - CAPACITY); i < added; i++) {
      int at = (int) (i % CAPACITY);
      steps.add(new Step(commands[at], keys[at], moreKeys[at]));
    }
    return List.copyOf(steps);
  }
}
