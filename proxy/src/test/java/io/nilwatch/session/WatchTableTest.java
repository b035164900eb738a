package io.nilwatch.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.Key;
import io.nilwatch.command.Requests;
import io.nilwatch.note.Note;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WatchTableTest {
  /** "Aa" and "BB" have one hash, so all 512 of these do. */
  private static String colliding(int number) {
    return Integer.toBinaryString(512 + number).replace("0", "Aa").replace("1", "BB");
  }

  @Test
  void findsEveryKeyAsItGrowsAndWhenHashesCollide() {
    List<Watch> watches = new ArrayList<>();
    WatchTable table = new WatchTable();
    for (int i = 0; i < 500; i++) {
      Key key = new Key(i % 2 == 0 ? "k" + i : colliding(i));
      watches.add(new Watch(key, key.hashCode(), 0, 0, Note.NONE, 0));
      table.catchUpWith(watches);
    }
    for (Watch watch : watches) {
      assertThat(table.on(watch.key(), watch.hash)).isSameAs(watch);
      assertThat(
              table.on(Requests.of(BuiltinCommands.TABLE, "SET " + watch.key().latin1() + " 1"), 0))
          .isSameAs(watch);
    }
    assertThat(table.on(new Key(colliding(2)), colliding(2).hashCode())).isNull();
    assertThat(table.on(Requests.of(BuiltinCommands.TABLE, "SET k1 1"), 0)).isNull();
  }
}
