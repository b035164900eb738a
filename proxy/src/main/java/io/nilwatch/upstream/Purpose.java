package io.nilwatch.upstream;

import io.nilwatch.resp.Batch;
import io.nilwatch.session.Credentials;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What a connection of the proxy's own is for, which names it in {@code CLIENT LIST}. */
public enum Purpose {
  DISCOVERY(2),
  SIDE(2),
  TRACKER(3),
  FLEET(3),
  DOCTOR(2);

  private final int protocol;

  Purpose(int protocol) {
    this.protocol = protocol;
  }

  /** The one command that needs no rights, and that tells what kind of server this is. */
  Batch hello(Credentials login) {
    List<String> hello = new ArrayList<>(List.of("HELLO", Integer.toString(protocol)));
    if (!login.equals(Credentials.NONE)) {
      hello.addAll(List.of("AUTH", login.user(), login.password()));
    }
    hello.addAll(List.of("SETNAME", "nilwatch-" + name().toLowerCase(Locale.ROOT)));
    return new Batch().add(hello);
  }
}
