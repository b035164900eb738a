package io.nilwatch.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nilwatch.event.OperatorLog;
import io.nilwatch.session.Credentials;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The proxy's own login, whose password is in a file that may be replaced while it runs. */
public final class PasswordFile {
  private final Path path;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private volatile Credentials login;
  private int failedReads;

  /** Takes the login that the file held at start-up. */
  public PasswordFile(Path path, Credentials login) {
    this.path = path;
    this.login = login;
  }

  /** One char per byte, without the last line's end. */
  public static String read(Path path) throws IOException {
    return Files.readString(path, ISO_8859_1).replaceFirst("[\r\n]+\\z", "");
  }

  Credentials login() {
    return login;
  }

  /** The listener runs on the thread that reads the file. */
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  /** Reads the file again, so not for the event loop. */
  public void refresh(OperatorLog log) {
    String password;
    try {
      password = read(path);
    } catch (IOException unreadable) {
      password = "";
    }
    failedReads = password.isEmpty() ? failedReads + 1 : 0;
    // The first may have caught it being replaced.
    if (failedReads == 2) {
      log.onWarning("Keeping the old password: " + path + " is empty or cannot be read.");
    }
    if (!password.isEmpty() && !password.equals(login.password())) {
      login = new Credentials(login.user(), password);
      log.onInfo("Loaded a new password from " + path + ".");
      listeners.forEach(Runnable::run);
    }
  }
}
