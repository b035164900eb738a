package io.nilwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;

/** Gives a key pattern the record of ordinary use that heal advice asks for. */
public final class OrdinaryUse {
  public static final int ENOUGH = 20;

  private OrdinaryUse() {}

  public static void of(RawClient client, String prefix) {
    for (int i = 0; i < ENOUGH; i++) {
      String key = prefix + (9000 + i);
      Rig.run(client, "WATCH " + key);
      assertThat(Rig.transaction(client, "SET " + key + " 1")).isEqualTo(Rig.COMMITTED);
    }
  }
}
