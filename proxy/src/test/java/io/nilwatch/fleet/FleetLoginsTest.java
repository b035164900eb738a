package io.nilwatch.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.session.Credentials;
import io.nilwatch.session.ServerInfo;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FleetLoginsTest {
  private static final SocketAddress ONE = InetSocketAddress.createUnresolved("one", 1);
  private static final SocketAddress TWO = InetSocketAddress.createUnresolved("two", 2);

  private final FleetLogins logins = new FleetLogins(Credentials.NONE);

  private boolean offer(int user, long now) {
    return logins.add(new FleetLogins.Offer(new Credentials("user" + user, "pw"), ONE), now);
  }

  @Test
  void aClientsLoginGoesToNoOtherServerOutsideItsCluster() {
    offer(1, 0);
    assertThat(logins.at(ONE)).containsExactly(new Credentials("user1", "pw"), Credentials.NONE);
    assertThat(logins.at(TWO)).containsExactly(Credentials.NONE);
    logins.onGreeted(new ServerInfo("redis", "7.0.0", "cluster"));
    assertThat(logins.at(TWO)).isEqualTo(logins.at(ONE));
  }

  @Test
  void loginsThatRotateBringOnlyAFewEarlyTriesAMinute() {
    assertThat(IntStream.range(0, 1000).filter(i -> offer(i % 50, i))).hasSize(8);
    assertThat(offer(99, TimeUnit.MINUTES.toNanos(2))).isTrue();
  }
}
