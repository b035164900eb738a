package io.nilwatch.engine;

import io.nilwatch.event.Event;
import io.nilwatch.event.EventSink;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Keeps all that it is told. */
public class MemorySink implements EventSink {
  public final List<Event> events = new ArrayList<>();

  /** Is told each event, and the length of each window. */
  public Consumer<Object> onEvent = event -> {};

  private final List<Throwable> bugs = new ArrayList<>();
  private final List<String> lines = new ArrayList<>();

  /** The events so far that are of this type or only carry it, or for a string the log's lines. */
  public <T> List<T> reported(Class<T> type) {
    return Stream.concat(events.stream().map(MemorySink::gistOf), lines.stream())
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  private static Object gistOf(Event event) {
    if (event instanceof Event.Unobserved unobserved) {
      return unobserved.reason();
    } else if (event instanceof Event.TurnWaited wait) {
      return wait.end();
    }
    return event instanceof Event.OwnAbort abort ? abort.message() : event;
  }

  /** Any that a test does not take fail it. */
  public List<Throwable> takeBugs() {
    List<Throwable> taken = List.copyOf(bugs);
    bugs.clear();
    return taken;
  }

  @Override
  public void emit(Event event) {
    onEvent.accept(event);
    events.add(event);
  }

  @Override
  public void onWindowClosed(long lengthNanos) {
    onEvent.accept(lengthNanos);
  }

  @Override
  public void onInfo(String message) {
    lines.add(message);
  }

  @Override
  public void onWarning(String message) {
    lines.add(message);
  }

  @Override
  public void onBug(Throwable cause) {
    bugs.add(cause);
  }
}
