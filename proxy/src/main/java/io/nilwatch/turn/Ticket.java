package io.nilwatch.turn;

import java.util.List;
import java.util.UUID;

/** One {@code WATCH}'s place in the queues of its hot keys. */
final class Ticket {
  record Id(UUID sidecar, long number) {}

  final Id id;
  final List<HotKey> keys;
  final TurnMessage.Enter terms;
  final long enteredAt;
  boolean granted;
  long grantedAt;

  /** How often a later ticket has had one of its keys first. */
  int overtaken;

  Ticket(Id id, List<HotKey> keys, TurnMessage.Enter terms, long enteredAt) {
    this.id = id;
    this.keys = keys;
    this.terms = terms;
    this.enteredAt = enteredAt;
  }
}
