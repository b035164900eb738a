package io.nilwatch.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import redis.clients.jedis.Connection;

class ModelRedisTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void itAnswersAsRedisDoes() {
    String[] commands =
        "SET a 1,SET b 1,PING,UNWATCH,EXEC,DISCARD,MULTI,WATCH a,WATCH a b".split(",");
    ModelRedis model = new ModelRedis();
    List<ModelRedis.Connection> modelled = List.of(model.new Connection(), model.new Connection());
    List<RawClient> real = List.of(rig.direct(), rig.direct());
    boolean[] inMulti = new boolean[2];
    Random random = new Random(1);
    for (int i = 0; i < 3000; i++) {
      int who = random.nextInt(2);
      // Servers differ on MULTI and WATCH inside MULTI, and the model takes no side.
      String command = commands[random.nextInt(inMulti[who] ? 6 : commands.length)];
      inMulti[who] = command.equals("MULTI") || (inMulti[who] && !command.matches("EXEC|DISCARD"));
      assertThat(modelled.get(who).run(List.of(command.split(" "))))
          .isEqualTo(Rig.call(real.get(who), command));
    }
  }
}
