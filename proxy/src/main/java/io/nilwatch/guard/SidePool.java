package io.nilwatch.guard;

import io.nilwatch.event.Obstacle;
import io.nilwatch.resp.Batch;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Profile;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Lends side connections. None of these futures fails. */
public interface SidePool {
  /** A connection, or the reason why there is none. */
  record Loan(@Nullable SideConnection side, Obstacle obstacle) {
    public static Loan of(SideConnection side) {
      return new Loan(side, Obstacle.NO_SIDE_CONNECTION);
    }

    public static Loan denied(Obstacle obstacle) {
      return new Loan(null, obstacle);
    }
  }

  /** A connection that sees keys as this session does, and can run all that a release needs. */
  CompletableFuture<Loan> borrow(Profile session, Urgency urgency);

  /** Whether this user may run every command that a release needs. */
  CompletableFuture<Boolean> mayInjectAs(Credentials credentials);

  /** Whether a fresh connection gets through {@code RESET} and then these without an error. */
  CompletableFuture<Boolean> rehearse(Credentials client, Batch undoingReset);

  boolean isCluster();
}
