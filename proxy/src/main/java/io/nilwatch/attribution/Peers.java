package io.nilwatch.attribution;

import io.nilwatch.command.Key;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.PeersHeard;
import io.nilwatch.event.Writer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The other sidecars of a fleet, as attribution sees them. */
public interface Peers {
  /** A key that may have aborted a window. */
  record Question(long keyDigest, int database, ServerId server, WindowTimes times) {}

  /**
   * The write that fits a question best.
   *
   * @param likelihood from 0 to 1: that it changed the key inside the window
   */
  record Suspect(Writer writer, double likelihood) {
    public boolean beats(@Nullable Suspect other) {
      return other == null || rank() > other.rank();
    }

    private double rank() {
      return writer.certainty() == Certainty.CONFIRMED ? 2 : likelihood;
    }
  }

  /** One suspect, or null, for each question in order. */
  record Answer(List<@Nullable Suspect> suspects, PeersHeard heard) {}

  long digest(Key key);

  /** Never fails, and completes on the event loop within two seconds. */
  CompletableFuture<Answer> ask(List<Question> questions);
}
