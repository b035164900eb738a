package io.nilwatch.fleet;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.event.SidecarName;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class MembersTest {
  private static final SidecarName NAME = new SidecarName("web", "web");

  private final Members members = new Members();
  private final UUID first = UUID.randomUUID();
  private final UUID second = UUID.randomUUID();
  private long now;

  @Test
  void oneOfTwoWithTheSameNameIsMissedAndLaterGone() {
    round(first, second);
    round(first, second);

    assertThat(round(second)).isFalse();
    assertThat(members.list(now))
        .extracting(Member::status)
        .containsExactly(Member.Status.MISSING, Member.Status.PRESENT);

    now += MINUTES.toNanos(6);
    assertThat(round(second)).isTrue();
    assertThat(members.gone(now))
        .singleElement()
        .matches(gone -> gone.agoNanos() > MINUTES.toNanos(5));
  }

  @Test
  void oneThatRestartsIsGoneAtOnceUnlessItSpeaksAgain() {
    round(first);

    assertThat(round(second)).isTrue();
    assertThat(members.list(now)).hasSize(1);
    assertThat(members.gone(now)).hasSize(1);

    round(first, second);
    assertThat(members.gone(now)).isEmpty();
  }

  @Test
  void aReplyThatFollowsAGoodbyeDoesNotBringAMemberBack() {
    hear(first, new Message.Goodbye());
    round(first);

    assertThat(round()).isTrue();
    assertThat(members.gone(now)).extracting(FleetView.Gone::name).containsExactly(NAME);
  }

  private boolean round(UUID... answering) {
    long sentAt = ++now;
    for (UUID member : answering) {
      hear(member, new Message.View(""));
    }
    return members.onRoundOver(Set.of(answering), sentAt, ++now);
  }

  private void hear(UUID member, Message.Body body) {
    members.onMessage(member, ++now, new Message(NAME, "1", 0, 0, body), now);
  }
}
