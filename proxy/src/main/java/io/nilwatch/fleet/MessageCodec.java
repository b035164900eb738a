package io.nilwatch.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.nilwatch.attribution.Peers;
import io.nilwatch.attribution.ServerId;
import io.nilwatch.attribution.WindowTimes;
import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.SidecarName;
import io.nilwatch.event.Writer;
import io.nilwatch.note.Site;
import io.nilwatch.note.Traceparent;
import io.nilwatch.session.Client;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A message's bytes, big-endian. Every version starts with its number, the sender's names and
 * release, and the time, so that a fleet can be upgraded one pod at a time.
 */
final class MessageCodec {
  static final int VERSION = 1;
  static final int MAX_QUESTIONS = 1024;
  private static final int MAX_NAME_BYTES = 1024;

  /** For the sites of one reply, and for its fields. Past it, a writer is named without them. */
  private static final int MAX_EXTRA_BYTES = 16 * 1024;

  private static final int HELLO = 0;
  private static final int GOODBYE = 1;
  private static final int ASK_WRITERS = 2;
  private static final int WRITERS = 3;
  private static final int ASK_VIEW = 4;
  private static final int VIEW = 5;
  private static final int TURNS = 6;

  private static final int SITE = 0;
  private static final int FIELDS = 1;

  private MessageCodec() {}

  static byte[] encode(Message message) {
    ByteBuf out = Unpooled.buffer().writeShort(VERSION);
    writeText(message.name().instance(), out);
    writeText(message.name().service(), out);
    writeText(message.release(), out);
    out.writeLong(message.sentAt()).writeLong(message.round());
    Message.Body body = message.body();
    if (body instanceof Message.AskWriters ask) {
      writeQuestions(ask.questions(), out.writeByte(ASK_WRITERS));
    } else if (body instanceof Message.Writers writers) {
      writeSuspects(writers.suspects(), out.writeByte(WRITERS).writeBoolean(writers.complete()));
      writeExtras(writers.suspects(), MessageCodec::siteOf, MessageCodec::writeSite, out);
      writeExtras(writers.suspects(), MessageCodec::fieldsOf, MessageCodec::writeFields, out);
    } else if (body instanceof Message.AskView ask) {
      writeText(ask.view(), out.writeByte(ASK_VIEW).writeInt(ask.limit()).writeInt(ask.maxBytes()));
    } else if (body instanceof Message.View view) {
      out.writeByte(VIEW).writeCharSequence(view.json(), UTF_8);
    } else if (body instanceof Message.Turns turns) {
      TurnCodec.write(turns.messages(), out.writeByte(TURNS));
    } else {
      out.writeByte(body instanceof Message.Goodbye ? GOODBYE : HELLO);
    }
    return ByteBufUtil.getBytes(out);
  }

  /** Null for bytes that are no message of any version. */
  static @Nullable Message decode(ByteBuffer bytes) {
    ByteBuf in = Unpooled.wrappedBuffer(bytes);
    try {
      int version = in.readUnsignedShort();
      SidecarName name = new SidecarName(readText(in), readText(in));
      String release = readText(in);
      long sentAt = in.readLong();
      return version == VERSION
          ? new Message(name, release, sentAt, in.readLong(), readBody(name, in))
          : new Message(name, release, sentAt, 0, new Message.Unreadable());
    } catch (IndexOutOfBoundsException malformed) {
      return null;
    }
  }

  private static Message.Body readBody(SidecarName sender, ByteBuf in) {
    return switch (in.readByte()) {
      case HELLO -> new Message.Hello();
      case GOODBYE -> new Message.Goodbye();
      case ASK_WRITERS -> new Message.AskWriters(readQuestions(in));
      case WRITERS -> {
        boolean complete = in.readBoolean();
        yield new Message.Writers(withExtras(readSuspects(sender, in), in), complete);
      }
      case ASK_VIEW -> {
        int limit = in.readInt();
        int maxBytes = in.readInt();
        yield new Message.AskView(readText(in), Math.max(0, limit), maxBytes);
      }
      case VIEW -> new Message.View(in.toString(UTF_8));
      case TURNS -> new Message.Turns(TurnCodec.read(in));
      default -> throw new IndexOutOfBoundsException("no such kind of message");
    };
  }

  /** The few servers come first, and each question has the index of its own. */
  private static void writeQuestions(List<Peers.Question> questions, ByteBuf out) {
    List<ServerId> servers = questions.stream().map(Peers.Question::server).distinct().toList();
    out.writeShort(servers.size());
    servers.forEach(
        id -> out.writeLong(id.runId()).writeLong(id.commandOrder()).writeLong(id.address()));
    out.writeShort(questions.size());
    for (Peers.Question question : questions) {
      WindowTimes times = question.times();
      out.writeLong(question.keyDigest()).writeInt(question.database());
      out.writeShort(servers.indexOf(question.server()));
      out.writeLong(times.watchSent()).writeLong(times.watchAnswered());
      out.writeLong(times.execSent()).writeLong(times.execAnswered());
    }
  }

  private static List<Peers.Question> readQuestions(ByteBuf in) {
    List<ServerId> servers = new ArrayList<>();
    for (int left = readCount(in); left > 0; left--) {
      servers.add(new ServerId(in.readLong(), in.readLong(), in.readLong()));
    }
    List<Peers.Question> questions = new ArrayList<>();
    for (int left = readCount(in); left > 0; left--) {
      questions.add(
          new Peers.Question(
              in.readLong(),
              in.readInt(),
              servers.get(in.readUnsignedShort()),
              new WindowTimes(in.readLong(), in.readLong(), in.readLong(), in.readLong())));
    }
    return questions;
  }

  /** The same for the few clients and commands, as four texts each. */
  private static void writeSuspects(Map<Integer, Peers.Suspect> suspects, ByteBuf out) {
    Map<List<String>, Integer> sources = new LinkedHashMap<>();
    suspects
        .values()
        .forEach(suspect -> sources.putIfAbsent(textsOf(suspect.writer()), sources.size()));
    out.writeShort(sources.size());
    sources.keySet().forEach(texts -> texts.forEach(text -> writeText(text, out)));
    out.writeShort(suspects.size());
    suspects.forEach(
        (question, suspect) -> {
          Writer writer = suspect.writer();
          out.writeShort(question).writeShort(sources.getOrDefault(textsOf(writer), 0));
          out.writeLong(writer.sentAt()).writeLong(writer.answeredAt());
          out.writeBoolean(writer.certainty() == Certainty.CONFIRMED)
              .writeBoolean(writer.watched());
          out.writeFloat((float) suspect.likelihood());
        });
  }

  private static List<String> textsOf(Writer writer) {
    return List.of(
        writer.client().address(),
        Objects.requireNonNullElse(writer.client().name(), ""),
        writer.command(),
        Objects.requireNonNullElse(writer.traceparent(), ""));
  }

  private static Map<Integer, Peers.Suspect> readSuspects(SidecarName sender, ByteBuf in) {
    List<List<String>> sources = new ArrayList<>();
    for (int left = readCount(in); left > 0; left--) {
      sources.add(List.of(readText(in), readText(in), readText(in), readText(in)));
    }
    Map<Integer, Peers.Suspect> suspects = new HashMap<>();
    for (int left = readCount(in); left > 0; left--) {
      int question = in.readUnsignedShort();
      List<String> texts = sources.get(in.readUnsignedShort());
      String name = texts.get(1).isEmpty() ? sender.service() : texts.get(1);
      Writer writer =
          new Writer(
              new Client(0, texts.get(0), name, null),
              texts.get(2),
              in.readLong(),
              in.readLong(),
              in.readBoolean() ? Certainty.CONFIRMED : Certainty.PROBABLE,
              sender,
              Traceparent.isValid(texts.get(3)) ? texts.get(3) : null,
              in.readBoolean(),
              null,
              Fields.UNKNOWN);
      float likelihood = in.readFloat();
      suspects.put(
          question, new Peers.Suspect(writer, likelihood > 0 ? Math.min(likelihood, 1) : 0));
    }
    return suspects;
  }

  /** Each value, and the questions that it answers. They come last, where 0.2.0 stops reading. */
  private static <T> void writeExtras(
      Map<Integer, Peers.Suspect> suspects,
      Function<Writer, Optional<T>> extra,
      BiConsumer<T, ByteBuf> write,
      ByteBuf out) {
    Map<T, List<Integer>> questions = new LinkedHashMap<>();
    suspects.forEach(
        (question, suspect) ->
            extra
                .apply(suspect.writer())
                .ifPresent(
                    value ->
                        questions.computeIfAbsent(value, any -> new ArrayList<>()).add(question)));
    int end = out.writerIndex() + MAX_EXTRA_BYTES;
    questions.forEach(
        (value, answered) -> {
          if (out.writerIndex() < end) {
            write.accept(value, out);
            out.writeShort(answered.size());
            answered.forEach(out::writeShort);
          }
        });
  }

  private static Optional<Site> siteOf(Writer writer) {
    return Optional.ofNullable(writer.site())
        // One that was cut short could name another line.
        .filter(site -> ByteBufUtil.utf8Bytes(site.toString()) <= MAX_NAME_BYTES);
  }

  private static void writeSite(Site site, ByteBuf out) {
    writeText(site.toString(), out.writeByte(SITE));
  }

  private static Optional<Fields> fieldsOf(Writer writer) {
    return Optional.of(writer.fields()).filter(fields -> !fields.isEmpty());
  }

  private static void writeFields(Fields fields, ByteBuf out) {
    writeTexts(fields.names().stream().map(Key::latin1).toList(), out.writeByte(FIELDS));
    writeTexts(fields.redacted(), out);
    out.writeBoolean(fields.all());
  }

  private static Map<Integer, Peers.Suspect> withExtras(
      Map<Integer, Peers.Suspect> suspects, ByteBuf in) {
    while (in.isReadable()) {
      UnaryOperator<Writer> adding = readExtra(in);
      for (int left = readCount(in); left > 0; left--) {
        suspects.computeIfPresent(
            in.readUnsignedShort(),
            (question, one) -> new Peers.Suspect(adding.apply(one.writer()), one.likelihood()));
      }
    }
    return suspects;
  }

  private static UnaryOperator<Writer> readExtra(ByteBuf in) {
    if (in.readByte() == SITE) {
      Site site = Site.parse(readText(in));
      return writer -> writer.at(site);
    }
    List<Key> names = readTexts(in).stream().distinct().map(Key::new).toList();
    Fields fields = Fields.of(names, readTexts(in), in.readBoolean());
    // A write changes something, so a list with no field says nothing.
    return writer -> writer.of(fields.isEmpty() ? Fields.UNKNOWN : fields);
  }

  private static void writeTexts(List<String> texts, ByteBuf out) {
    out.writeByte(texts.size());
    texts.forEach(text -> writeText(text, out));
  }

  private static List<String> readTexts(ByteBuf in) {
    int count = Objects.checkIndex(in.readByte(), Fields.MAX_COUNT + 1);
    return Stream.generate(() -> readText(in)).limit(count).toList();
  }

  private static int readCount(ByteBuf in) {
    return Objects.checkIndex(in.readUnsignedShort(), MAX_QUESTIONS + 1);
  }

  private static void writeText(String text, ByteBuf out) {
    byte[] bytes = text.getBytes(UTF_8);
    int length = Math.min(bytes.length, MAX_NAME_BYTES);
    out.writeShort(length).writeBytes(bytes, 0, length);
  }

  private static String readText(ByteBuf in) {
    int length = Objects.checkIndex(in.readUnsignedShort(), MAX_NAME_BYTES + 1);
    return in.readSlice(length).toString(UTF_8);
  }
}
