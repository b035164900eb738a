package io.nilwatch.fleet;

import io.nilwatch.attribution.Peers;
import io.nilwatch.attribution.RecentWrites;
import io.nilwatch.attribution.WindowTimes;
import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.PeersHeard;
import io.nilwatch.event.Writer;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.time.Scheduler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Carries questions about writers and their answers between clocks. For the fleet's thread. */
record WriterExchange(SharedClock clock, Scheduler scheduler, KeyText keyText) {
  Message.AskWriters request(List<Peers.Question> local) {
    return new Message.AskWriters(convert(local, clock::toShared));
  }

  List<Peers.Question> questionsOf(Message.AskWriters request) {
    return convert(request.questions(), clock::toLocal);
  }

  Message.Writers reply(RecentWrites.Result found) {
    Map<Integer, Peers.Suspect> suspects = new HashMap<>();
    for (int i = 0; i < found.suspects().size(); i++) {
      Peers.Suspect suspect = found.suspects().get(i);
      if (suspect != null) {
        Key hash = found.hashes().get(i);
        Writer writer = suspect.writer();
        Fields sent = hash == null ? Fields.UNKNOWN : keyText.withoutSecrets(hash, writer.fields());
        suspects.put(
            i, convert(new Peers.Suspect(writer.of(sent), suspect.likelihood()), clock::toShared));
      }
    }
    return new Message.Writers(suspects, found.complete());
  }

  /** The best suspect of all members for each question. */
  Peers.Answer answer(int questions, Messenger.Replies replies) {
    List<Peers.@Nullable Suspect> best = new ArrayList<>(Collections.nCopies(questions, null));
    boolean complete = replies.fromAll();
    for (Message message : replies.messages()) {
      if (!(message.body() instanceof Message.Writers writers)) {
        complete = false;
        continue;
      }
      complete &= writers.complete();
      writers
          .suspects()
          .forEach(
              (question, shared) -> {
                Peers.Suspect suspect = convert(shared, clock::toLocal);
                if (question < questions && suspect.beats(best.get(question))) {
                  best.set(question, suspect);
                }
              });
    }
    return new Peers.Answer(best, complete ? PeersHeard.ALL : PeersHeard.SOME);
  }

  private static List<Peers.Question> convert(
      List<Peers.Question> questions, UnaryOperator<WindowTimes> times) {
    return questions.stream()
        .map(
            one ->
                new Peers.Question(
                    one.keyDigest(), one.database(), one.server(), times.apply(one.times())))
        .toList();
  }

  /** Nothing is proven while members may disagree about the time. */
  private Peers.Suspect convert(Peers.Suspect suspect, LongUnaryOperator time) {
    Writer writer = suspect.writer();
    return new Peers.Suspect(
        new Writer(
            writer.client(),
            writer.command(),
            time.applyAsLong(writer.sentAt()),
            time.applyAsLong(writer.answeredAt()),
            clock.isSteady(scheduler.now()) ? writer.certainty() : Certainty.PROBABLE,
            writer.peer(),
            writer.traceparent(),
            writer.watched(),
            writer.site(),
            writer.fields()),
        suspect.likelihood());
  }
}
