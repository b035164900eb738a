package io.nilwatch.turn;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TurnQueueTest {
  private final List<HotKey> keys = LongStream.range(0, 6).mapToObj(n -> new HotKey(n, 0)).toList();
  private final List<Ticket> holders = new ArrayList<>();
  private final TurnQueue queue = new TurnQueue(holders::add);
  private long tickets;

  private Ticket enter(List<HotKey> wanted) {
    Ticket ticket = new Ticket(new Ticket.Id(new UUID(0, 1), ++tickets), wanted, null, 0);
    queue.add(ticket, 0);
    return ticket;
  }

  private void leave(Ticket ticket) {
    holders.remove(ticket);
    queue.remove(ticket, 0);
  }

  @Test
  void noKeyHasTwoHoldersAndSomebodyAlwaysHasATurn() {
    Random random = new Random(1);
    for (int step = 0; step < 50_000; step++) {
      List<Ticket> all = List.copyOf(queue.all());
      if (all.size() < random.nextInt(40)) {
        List<HotKey> shuffled = new ArrayList<>(keys);
        Collections.shuffle(shuffled, random);
        enter(shuffled.subList(0, 1 + random.nextInt(4)));
      } else if (!all.isEmpty()) {
        List<Ticket> from = random.nextInt(10) == 0 ? all : holders;
        leave(from.get(random.nextInt(from.size())));
      }
      assertThat(holders.stream().flatMap(ticket -> ticket.keys.stream())).doesNotHaveDuplicates();
      assertThat(holders.isEmpty()).isEqualTo(queue.all().isEmpty());
    }
  }

  @Test
  void aWindowOfTwoKeysIsNotOvertakenForEver() {
    List<Ticket> busy =
        new ArrayList<>(List.of(enter(keys.subList(0, 1)), enter(keys.subList(1, 2))));
    Ticket both = enter(keys.subList(0, 2));
    int rounds = 0;
    for (; !both.granted; rounds++) {
      Ticket oldest = busy.remove(0);
      busy.add(enter(oldest.keys));
      leave(oldest);
      assertThat(rounds).isLessThan(TurnQueue.MAX_OVERTAKEN + 2);
    }
    assertThat(rounds).isGreaterThan(2);
  }
}
