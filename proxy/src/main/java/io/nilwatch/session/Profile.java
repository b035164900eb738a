package io.nilwatch.session;

import static java.util.Objects.requireNonNullElse;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.note.Note;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Header;
import org.jspecify.annotations.Nullable;

/** The settings that a client has made on its connection: all that {@code RESET} would undo. */
public final class Profile {
  private static final int MAX_SHOWN_NAME = 128;
  private static final int FREE_BYTES = 160;

  /** What stands in for the name of a client that has none. */
  private final @Nullable String standIn;

  private final Budget budget;
  private int spent;
  private Client client;
  private @Nullable String name;
  private Credentials credentials = Credentials.NONE;
  private int database;
  private long lease;
  private boolean resp3;
  private boolean readOnly;
  private boolean noEvict;
  private boolean noTouch;
  private boolean tracking;
  private boolean notified;
  private boolean hasUnknownSetting;

  Profile(Client client, Budget budget) {
    this.budget = budget;
    this.client = client;
    this.standIn = client.name();
  }

  /** What an {@code AUTH} or {@code HELLO} authenticates with, or null if it does not. */
  public static @Nullable Credentials credentialsIn(Request request) {
    if (!isLogin(request)) {
      return null;
    }
    if (request.kind() == Kind.AUTH) {
      return request.argumentCount() == 2
          ? new Credentials(Credentials.DEFAULT_USER, textOrEmpty(request, 1))
          : new Credentials(textOrEmpty(request, 1), textOrEmpty(request, 2));
    }
    int at = helloOption(request, "AUTH");
    return new Credentials(textOrEmpty(request, at), textOrEmpty(request, at + 1));
  }

  /** Whether the command carries a password. */
  public static boolean isLogin(Request request) {
    return request.kind() == Kind.AUTH
        || (request.kind() == Kind.HELLO && helloOption(request, "AUTH") >= 0);
  }

  /** The index of the option's first value. The last occurrence counts. */
  private static int helloOption(Request request, String option) {
    int found = -1;
    int at = 2;
    while (at < request.argumentCount() && request.text(at) != null) {
      found = request.argumentIs(at, option) ? at + 1 : found;
      at += request.argumentIs(at, "AUTH") ? 3 : 2;
    }
    return found;
  }

  private static String textOrEmpty(Request request, int index) {
    return requireNonNullElse(request.text(index), "");
  }

  /** Follows a command that the server has accepted. */
  void apply(Request request, Header reply) {
    switch (request.kind()) {
      case AUTH -> credentials = requireNonNullElse(credentialsIn(request), credentials);
      case HELLO -> applyHello(request, reply);
      case SELECT -> database = (int) request.number(1);
      case READONLY -> readOnly = true;
      case READWRITE -> readOnly = false;
      case CLIENT_SETNAME -> rename(request.text(2));
      case CLIENT_SETINFO -> {
        if (request.argumentIs(2, "LIB-NAME")) {
          describe(client.name(), shown(request.text(3)), client.agent());
        }
      }
      case CLIENT_NO_EVICT -> noEvict = request.argumentIs(2, "ON");
      case CLIENT_NO_TOUCH -> noTouch = request.argumentIs(2, "ON");
      case CLIENT_TRACKING -> tracking = request.argumentIs(2, "ON");
      case CLIENT_OTHER -> {
        hasUnknownSetting = true;
        notified |= request.command().name().equals("CLIENT MAINT_NOTIFICATIONS");
      }
      default -> {}
    }
    cover();
  }

  /** Names and logins can be long, and none can be dropped while a release may need it. */
  private void cover() {
    int held =
        lengthOf(name)
            + lengthOf(client.name())
            + lengthOf(client.library())
            + credentials.user().length()
            + credentials.password().length();
    int cost = held > FREE_BYTES ? held : 0;
    budget.spend((long) cost - spent);
    spent = cost;
  }

  private static int lengthOf(@Nullable String text) {
    return text == null ? 0 : text.length();
  }

  void close() {
    budget.refund(spent);
    spent = 0;
  }

  private void applyHello(Request request, Header reply) {
    resp3 = reply.type() == '%';
    credentials = requireNonNullElse(credentialsIn(request), credentials);
    int at = helloOption(request, "SETNAME");
    if (at > 0) {
      rename(request.text(at));
    }
  }

  /** Older servers apply the options of {@code HELLO} one by one, and may fail after the AUTH. */
  static boolean mayHaveChangedUser(Request refused, Header error) {
    return isLogin(refused)
        && (error.startsWith("ERR Client names") || error.startsWith("ERR Syntax error in HELLO"));
  }

  private void rename(@Nullable String newName) {
    hasUnknownSetting |= newName == null;
    name = newName == null || newName.isEmpty() ? null : newName;
    describe(name == null ? standIn : shown(name), client.library(), client.agent());
  }

  /** As a note arrives, whether or not a command follows it. */
  public void onNote(Note note) {
    lease = note.lease() == 0 ? lease : note.lease();
  }

  public long lease() {
    return lease;
  }

  public void onAgent() {
    describe(client.name(), client.library(), true);
  }

  private void describe(@Nullable String shownName, @Nullable String library, boolean agent) {
    client = new Client(client.id(), client.address(), shownName, library, agent);
  }

  private static @Nullable String shown(@Nullable String text) {
    return text == null ? null : text.substring(0, Math.min(text.length(), MAX_SHOWN_NAME));
  }

  void onUnknownSetting() {
    hasUnknownSetting = true;
  }

  void reset() {
    rename("");
    credentials = Credentials.NONE;
    database = 0;
    resp3 = false;
    readOnly = false;
    noTouch = false;
    tracking = false;
    // Only some versions clear no-evict.
    hasUnknownSetting |= noEvict;
    noEvict = false;
    cover();
  }

  /**
   * The commands that undo a {@code RESET}, or null if it cannot be undone exactly. They must wait
   * for its reply: from 7.2, Redis does not answer a wrong password while it has another reply to
   * send.
   */
  public @Nullable Batch undoingReset() {
    if (tracking || hasUnknownSetting) {
      return null;
    }
    Batch batch = new Batch();
    if (!credentials.equals(Credentials.NONE)) {
      batch.add("AUTH", credentials.user(), credentials.password());
    }
    if (name == null) {
      batch.add("HELLO", resp3 ? "3" : "2");
    } else {
      batch.add("HELLO", resp3 ? "3" : "2", "SETNAME", name);
    }
    if (database != 0) {
      batch.add("SELECT", Integer.toString(database));
    }
    if (readOnly) {
      batch.add("READONLY");
    }
    if (noEvict) {
      batch.add("CLIENT", "NO-EVICT", "ON");
    }
    if (noTouch) {
      batch.add("CLIENT", "NO-TOUCH", "ON");
    }
    return batch;
  }

  public Client client() {
    return client;
  }

  public Credentials credentials() {
    return credentials;
  }

  public int database() {
    return database;
  }

  /** Whether the server may push maintenance notifications. */
  public boolean isNotified() {
    return notified;
  }

  /** Whether it may read from a cluster's replica. */
  public boolean isReadOnly() {
    return readOnly;
  }

  public boolean isResp3() {
    return resp3;
  }
}
