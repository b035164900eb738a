package io.nilwatch.lab.leaks;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Works out from {@code MONITOR} what each innocent transaction inherited. Requests mark their
 * place with {@code ECHO}, and an {@code UNWATCH} can only be the proxy's.
 */
final class Handovers {
  static final String LEAKED = "leaked";
  static final String CONTENDING = "contending";

  private final Map<String, Inheritance> byAddress = new HashMap<>();
  private final Map<String, Inheritance> byTransaction = new HashMap<>();

  void onCommand(String address, List<String> command) {
    if (command.get(0).equals("UNWATCH")) {
      byAddress.replace(address, Inheritance.RELEASED_LEAK);
    } else if (command.get(0).equals("ECHO")) {
      onMark(address, command.get(1));
    }
  }

  private void onMark(String address, String mark) {
    Inheritance inherited = byAddress.remove(address);
    if (mark.equals(LEAKED)) {
      byAddress.put(address, Inheritance.LIVE_LEAK);
    } else if (!mark.equals(CONTENDING)) {
      byTransaction.put(mark, inherited == null ? Inheritance.NOTHING : inherited);
    }
  }

  Map<String, Inheritance> byTransaction() {
    return byTransaction;
  }
}
