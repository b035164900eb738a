package io.nilwatch.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Key;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WatchIndexTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aWatchIsListedUntilBothHoldersLetGoInEitherOrder(boolean ownerFirst) {
    WatchIndex index = new WatchIndex();
    Watch watch = new Watch(Key.utf8("k"), 0);
    index.own(watch, (own, writer, command, at) -> {});
    index.hold(watch);
    Runnable disown = () -> index.disown(watch);
    Runnable letGo = () -> index.letGo(watch);

    (ownerFirst ? disown : letGo).run();
    assertThat(index.latestOn(watch.key())).isSameAs(watch);
    (ownerFirst ? letGo : disown).run();
    assertThat(index.latestOn(watch.key())).isNull();
    assertThat(index.isEmpty()).isTrue();
  }
}
