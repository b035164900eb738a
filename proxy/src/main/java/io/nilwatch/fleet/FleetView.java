package io.nilwatch.fleet;

import io.nilwatch.event.SidecarName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the other members say of one part of the API.
 *
 * @param members this one first; then all that are known, whether or not they answered
 * @param gone the latest first
 * @param parts the JSON of each other member that answered with it
 * @param unanswered how many subscribers did not answer, known or not
 * @param problem why nobody could be asked, if so
 */
public record FleetView(
    List<Member> members,
    List<Gone> gone,
    List<Part> parts,
    int unanswered,
    @Nullable String problem) {
  /** A member that stopped, restarted or has long been missing, and whose records went with it. */
  public record Gone(SidecarName name, long agoNanos) {}

  /** One member's, which is as much to be trusted as any text from outside. */
  public record Part(SidecarName from, String json) {}

  /** Gives this member's own parts. Not called on the relay's thread. */
  @FunctionalInterface
  public interface Source {
    /**
     * JSON of at most so many bytes; empty if there is no such view, or it cannot be made to fit.
     */
    String render(String view, int limit, int maxBytes);
  }
}
