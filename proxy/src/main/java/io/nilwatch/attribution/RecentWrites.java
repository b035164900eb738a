package io.nilwatch.attribution;

import io.netty.util.collection.LongObjectHashMap;
import io.nilwatch.attribution.WriteFields.Written;
import io.nilwatch.command.Change;
import io.nilwatch.command.Command;
import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.Writer;
import io.nilwatch.memory.Memory;
import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import io.nilwatch.session.Watch;
import io.nilwatch.tracking.CommittedWatches;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The latest writes through this proxy, for the fleet to ask about. They go round in arrays of a
 * fixed size, in the order of their replies, and noting one allocates nothing.
 */
public final class RecentWrites {
  static final int WRITES = Memory.scaled(128 * 1024);
  static final int SOURCES = 8 * 1024;

  /** How many writes of a key are weighed for one question. */
  private static final int MAX_WEIGHED = 64;

  /** A write whose reply does not show a change counts for so much of one whose reply does. */
  static final double MAYBE = 0.5;

  private static final long UNRECORDED_RUNS_WITHIN = TimeUnit.SECONDS.toNanos(1);

  private static final int FIELDS = 4;
  private static final int DIGEST = 0;
  private static final int SENT_AT = 1;
  private static final int ANSWERED_AT = 2;

  /** The source's number, and three flags below it. */
  private static final int SOURCE = 3;

  private static final int CHANGED = 1;
  private static final int ANY_DATABASE = 2;
  private static final int WATCHED = 4;
  private static final int FLAG_BITS = 3;

  /** What a connection's writes have in common until one of these changes. */
  record Source(Client client, int database, Supplier<ServerId> server) {}

  /**
   * What this proxy knows of some windows.
   *
   * @param suspects one, or null, for each question in order
   * @param hashes by question, the key of each suspect that has fields
   * @param complete false if it has missed or forgotten writes that may have been inside one
   */
  public record Result(
      List<Peers.@Nullable Suspect> suspects, Map<Integer, Key> hashes, boolean complete) {}

  private final long[] writes = new long[WRITES * FIELDS];
  private final Command[] commands = new Command[WRITES];
  private final @Nullable Source[] sources = new Source[SOURCES];
  private final long seed;

  /** Made for the first write that has a trace or a site. */
  private @Nullable WriteOrigins origins;

  /** Made for the first write to a field. */
  private @Nullable WriteFields hashFields;

  private long writeCount;
  private long sourceCount;
  private boolean anyUnrecorded;
  private long unrecordedAt;

  public RecentWrites(long seed) {
    this.seed = seed;
  }

  /** Gives the number under which to {@link #add} its writes, while that {@link #isFresh}. */
  long addSource(Source source) {
    sources[(int) (sourceCount % SOURCES)] = source;
    return sourceCount++;
  }

  /** Whether the source will be remembered for a good while yet. */
  boolean isFresh(long source) {
    return sourceCount - source < SOURCES / 2;
  }

  void add(
      Request request,
      Change change,
      CommittedWatches watches,
      long source,
      @Nullable String traceparent,
      @Nullable Site site,
      long sentAt,
      long now) {
    if (origins == null && (traceparent != null || site != null)) {
      origins = new WriteOrigins();
    }
    long common = source << FLAG_BITS | (request.mayWriteElsewhere() ? ANY_DATABASE : 0);
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.mayWriteKey(i)) {
        int slot = (int) writeCount++ & (WRITES - 1);
        int at = slot * FIELDS;
        writes[at + DIGEST] = request.keyDigest(i, seed);
        writes[at + SENT_AT] = sentAt;
        writes[at + ANSWERED_AT] = now;
        writes[at + SOURCE] =
            common
                | (request.changeOfKey(i, change) == Change.YES ? CHANGED : 0)
                | (watches.include(request, i, sentAt) ? WATCHED : 0);
        commands[slot] = request.command();
        if (origins != null) {
          origins.put(slot, traceparent, site);
        }
        if (request.command().hasHashFields()) {
          hashFields = hashFields == null ? new WriteFields() : hashFields;
          hashFields.put(slot, request);
        }
      }
    }
  }

  /** A write has gone out whose reply will not be seen. */
  void addUnrecorded(long sentAt) {
    anyUnrecorded = true;
    unrecordedAt = sentAt;
  }

  private long field(long write, int field) {
    return writes[((int) write & (WRITES - 1)) * FIELDS + field];
  }

  /** Takes one pass over the writes since the earliest window, however many questions there are. */
  public Result answer(List<Peers.Question> questions) {
    LongObjectHashMap<List<Long>> byKey = new LongObjectHashMap<>();
    long earliest = questions.isEmpty() ? 0 : questions.get(0).times().watchSent();
    for (Peers.Question question : questions) {
      byKey.put(question.keyDigest(), new ArrayList<>());
      long sent = question.times().watchSent();
      earliest = sent - earliest < 0 ? sent : earliest;
    }
    long oldest = Math.max(0, writeCount - WRITES);
    long first = writeCount;
    for (; first > oldest && field(first - 1, ANSWERED_AT) - earliest >= 0; first--) {
      List<Long> ofKey = byKey.get(field(first - 1, DIGEST));
      if (ofKey != null) {
        ofKey.add(first - 1);
      }
    }
    boolean complete =
        (first > oldest || oldest == 0)
            && !(anyUnrecorded && earliest - unrecordedAt < UNRECORDED_RUNS_WITHIN);
    List<Peers.@Nullable Suspect> suspects = new ArrayList<>();
    Map<Integer, Key> hashes = new HashMap<>();
    for (Peers.Question question : questions) {
      List<Long> newestFirst = Objects.requireNonNull(byKey.get(question.keyDigest()));
      int from = countAnsweredSince(newestFirst, question.times().watchSent()) - 1;
      Peers.Suspect best = null;
      for (int i = from; i >= 0 && i > from - MAX_WEIGHED; i--) {
        long write = newestFirst.get(i);
        Source source = sourceOf(write);
        complete &= source != null;
        best = source == null ? best : better(best, write, source, question);
      }
      complete &= best != null || from < MAX_WEIGHED;
      if (best != null && hashFields != null) {
        Written written =
            writtenBy(best.writer().client(), newestFirst.subList(0, from + 1), question);
        hashes.put(suspects.size(), written.key());
        Fields fields = written.fields().plus(complete ? Fields.NONE : Fields.UNKNOWN);
        best = new Peers.Suspect(best.writer().of(fields), best.likelihood());
      }
      suspects.add(best);
    }
    return new Result(suspects, hashes, complete);
  }

  /** Among those of a key's writes that may be inside the window. */
  private Written writtenBy(Client client, List<Long> newestFirst, Peers.Question question) {
    Key key = Written.UNKNOWN.key();
    Fields fields = Fields.NONE;
    for (int weighed = 0; weighed < newestFirst.size(); weighed++) {
      long write = newestFirst.get(newestFirst.size() - 1 - weighed);
      boolean inside =
          question.times().chanceOfHolding(field(write, SENT_AT), field(write, ANSWERED_AT)) > 0;
      if (weighed == MAX_WEIGHED) {
        return new Written(key, inside ? fields.plus(Fields.UNKNOWN) : fields);
      }
      Source source = sourceOf(write);
      if (inside && source != null && source.client.id() == client.id()) {
        int slot = (int) write & (WRITES - 1);
        Written one =
            hashFields != null && commands[slot].hasHashFields()
                ? hashFields.get(slot)
                : Written.UNKNOWN;
        key = one.fields().isEmpty() ? key : one.key();
        fields = fields.plus(one.fields());
      }
    }
    return new Written(key, fields);
  }

  private int countAnsweredSince(List<Long> newestFirst, long time) {
    int low = 0;
    int high = newestFirst.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (field(newestFirst.get(middle), ANSWERED_AT) - time >= 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private @Nullable Source sourceOf(long write) {
    long number = field(write, SOURCE) >>> FLAG_BITS;
    return sourceCount - number <= SOURCES ? sources[(int) (number % SOURCES)] : null;
  }

  private Peers.@Nullable Suspect better(
      Peers.@Nullable Suspect best, long write, Source source, Peers.Question question) {
    long sentAt = field(write, SENT_AT);
    long answeredAt = field(write, ANSWERED_AT);
    double chance = question.times().chanceOfHolding(sentAt, answeredAt);
    long flags = field(write, SOURCE);
    boolean anyDatabase = (flags & ANY_DATABASE) != 0 || question.database() == Watch.ANY_DATABASE;
    ServerId server = source.server.get();
    if (chance == 0
        || !(anyDatabase || source.database == question.database())
        || !server.mayBe(question.server())) {
      return best;
    }
    boolean changed = (flags & CHANGED) != 0 && !anyDatabase;
    boolean proven =
        changed
            && server.isSurely(question.server())
            && question.times().surelyHolds(sentAt, answeredAt);
    int slot = (int) write & (WRITES - 1);
    Writer writer =
        new Writer(
            source.client,
            commands[slot].name(),
            sentAt,
            answeredAt,
            proven ? Certainty.CONFIRMED : Certainty.PROBABLE,
            null,
            origins == null ? null : origins.traceparent(slot),
            (flags & WATCHED) != 0,
            origins == null ? null : origins.site(slot),
            Fields.UNKNOWN);
    Peers.Suspect suspect = new Peers.Suspect(writer, changed ? chance : MAYBE * chance);
    return suspect.beats(best) ? suspect : best;
  }
}
