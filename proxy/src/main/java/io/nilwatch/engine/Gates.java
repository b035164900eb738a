package io.nilwatch.engine;

import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Guards;
import java.util.List;

/**
 * All who may hold or refuse a command, in the order in which they are asked. The first that does
 * not say {@code FORWARD} decides. The guards act on their own answer, so they are no {@link Gate}:
 * nothing can be put behind them.
 */
final class Gates {
  private final Gate[] gates;
  private final Guards guards;

  Gates(List<Gate> gates, Guards guards) {
    this.gates = gates.toArray(Gate[]::new);
    this.guards = guards;
  }

  Admission admit(Gate.Incoming command, long now) {
    if (guards.isBusy()) {
      return Admission.WAIT;
    }
    for (Gate gate : gates) {
      Admission admission = gate.admit(command, now);
      if (admission != Admission.FORWARD) {
        return admission;
      }
    }
    return guards.admit(command.request(), command.buffer(), command.offset(), command.length());
  }

  int bytesWantedWhole() {
    int wanted = guards.bytesWantedWhole();
    for (Gate gate : gates) {
      wanted = Math.max(wanted, gate.bytesWantedWhole());
    }
    return wanted;
  }
}
