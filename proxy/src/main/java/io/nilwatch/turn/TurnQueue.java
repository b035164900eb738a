package io.nilwatch.turn;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose turn it is. The same tickets in the same order give the same turns, so sidecars
 * agree without asking each other. A ticket gets all of its keys at once or none, so no two can
 * wait for each other. Every member does this for every turn, with all its clients waiting, and
 * loops take a fraction of the time of streams.
 */
final class TurnQueue {
  static final int MAX_TICKETS = 4096;

  /**
   * A free key goes to a later ticket while an earlier one waits for another key, but only so
   * often. Without that, windows of several keys would wait in chains and leave most keys idle.
   */
  static final int MAX_OVERTAKEN = 8;

  private final Map<Ticket.Id, Ticket> tickets = new LinkedHashMap<>();
  private final Consumer<Ticket> onGranted;

  /** The listener must not change the queue. */
  TurnQueue(Consumer<Ticket> onGranted) {
    this.onGranted = onGranted;
  }

  @Nullable Ticket find(Ticket.Id id) {
    return tickets.get(id);
  }

  Collection<Ticket> all() {
    return tickets.values();
  }

  boolean isFull() {
    return tickets.size() >= MAX_TICKETS;
  }

  void add(Ticket ticket, long now) {
    tickets.put(ticket.id, ticket);
    ticket.keys.forEach(key -> key.waiting.add(ticket));
    if (mayGo(ticket)) {
      grant(ticket, now);
    }
  }

  void remove(Ticket ticket, long now) {
    removeAll(List.of(ticket), now);
  }

  void removeAll(List<Ticket> leaving, long now) {
    for (Ticket ticket : leaving) {
      tickets.remove(ticket.id);
      for (HotKey key : ticket.keys) {
        key.waiting.remove(ticket);
        key.holder = ticket.equals(key.holder) ? null : key.holder;
      }
    }
    for (Ticket ticket : leaving) {
      for (HotKey key : ticket.keys) {
        passOn(key, now);
      }
    }
  }

  /** Who gets the turn when this holder leaves, whatever else is heard first; null if unsure. */
  static @Nullable Ticket successorOf(Ticket holder) {
    Ticket next = holder.keys.isEmpty() ? null : firstFor(holder.keys.get(0));
    if (next != null) {
      for (HotKey key : next.keys) {
        if (!holder.equals(key.holder) || !next.equals(firstFor(key))) {
          return null;
        }
      }
    }
    return next;
  }

  private static @Nullable Ticket firstFor(HotKey key) {
    return key.waiting.isEmpty() ? null : key.waiting.iterator().next();
  }

  private void passOn(HotKey key, long now) {
    if (key.holder != null) {
      return;
    }
    for (Ticket ticket : key.waiting) {
      if (mayGo(ticket)) {
        grant(ticket, now);
        return;
      }
      if (ticket.overtaken >= MAX_OVERTAKEN) {
        return;
      }
    }
  }

  private static boolean mayGo(Ticket ticket) {
    for (HotKey key : ticket.keys) {
      if (key.holder != null) {
        return false;
      }
    }
    for (HotKey key : ticket.keys) {
      for (Ticket earlier : ahead(ticket, key)) {
        if (earlier.overtaken >= MAX_OVERTAKEN) {
          return false;
        }
      }
    }
    return true;
  }

  private static List<Ticket> ahead(Ticket ticket, HotKey key) {
    return ticket.equals(firstFor(key))
        ? List.of()
        : key.waiting.stream().takeWhile(other -> !other.equals(ticket)).toList();
  }

  private void grant(Ticket ticket, long now) {
    for (HotKey key : ticket.keys) {
      ahead(ticket, key).forEach(earlier -> earlier.overtaken++);
      key.waiting.remove(ticket);
      key.holder = ticket;
    }
    ticket.granted = true;
    ticket.grantedAt = now;
    onGranted.accept(ticket);
  }
}
