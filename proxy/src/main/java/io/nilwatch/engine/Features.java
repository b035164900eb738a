package io.nilwatch.engine;

import io.nilwatch.attribution.EchoedTraceparent;
import io.nilwatch.attribution.RecentWrites;
import io.nilwatch.attribution.WriteRecorder;
import io.nilwatch.enforcement.Enforcement;
import io.nilwatch.enforcement.Provoker;
import io.nilwatch.event.EventSink;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.history.Recorder;
import io.nilwatch.orphan.OpenWindow;
import io.nilwatch.orphan.OrphanGate;
import io.nilwatch.retry.LoopFollower;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.Session;
import io.nilwatch.tracking.TransactionNotes;
import io.nilwatch.turn.TurnGate;
import io.nilwatch.turn.Turns;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that follows, holds or refuses one connection's commands. A new feature joins here. */
record Features(
    Session session,
    ReplyMatcher matcher,
    Gates gates,
    Guards guards,
    Recorder recorder,
    @Nullable Enforcement enforcement,
    OpenWindow openWindow,
    OrphanGate orphanGate,
    @Nullable TurnGate turnGate,
    @Nullable WriteRecorder fleetWrites) {

  static Features attach(
      Session session, Link link, EngineFactory.Route route, EngineFactory common) {
    Server server = route.server();
    EventSink events = common.events();
    ReplyMatcher matcher = new ReplyMatcher(session, () -> server.info().mayBeCluster());
    LoopFollower loop = server.attribution().loopFollowerFor(session);
    Recorder recorder = new Recorder(session, link, common.rules().recording(), server::info, loop);
    RecentCommands commands = recorder.recentCommands();
    Guards guards =
        Guards.attach(
            session,
            link,
            route.sides().apply(link),
            common.guards(),
            common.rescue(),
            commands,
            events);
    EchoedTraceparent echoed = new EchoedTraceparent();
    TransactionNotes notes = new TransactionNotes(session);
    server.attribution().follow(session, link, echoed, notes, loop, commands);
    // Behind those two, which read an attempt's commands as it ends.
    session.addListener(recorder);
    Enforcement enforcement =
        Enforcement.attach(common.rules(), session, guards, recorder, server::info, loop);
    OpenWindow openWindow = OpenWindow.attach(session, link, common.orphans());

    List<Gate> gates = new ArrayList<>(List.of(new ReplyGate(session, matcher, link)));
    if (enforcement != null) {
      gates.add(enforcement);
    }
    OrphanGate orphanGate =
        OrphanGate.attach(session, link, guards, common.orphans(), server.name(), events);
    gates.add(orphanGate);
    Turns turns = common.turns();
    TurnGate turnGate = turns.areOn() ? TurnGate.attach(session, link, turns, server::id) : null;
    if (turnGate != null) {
      gates.add(turnGate);
    }
    if (common.rules().policy().provokes()) {
      gates.add(new Provoker(common.rules().provoked(), session, recorder));
    }
    RecentWrites writes = common.writes();
    WriteRecorder fleetWrites =
        writes == null ? null : WriteRecorder.attach(writes, session, echoed, notes, server::id);
    return new Features(
        session,
        matcher,
        new Gates(gates, guards),
        guards,
        recorder,
        enforcement,
        openWindow,
        orphanGate,
        turnGate,
        fleetWrites);
  }
}
