package io.nilwatch.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.StackWalker.StackFrame;
import java.util.Iterator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the application's frames on the current stack. */
final class Sites {
  private static final int FRAMES = 3;
  private static final int DEEPEST = 256;
  private static final int LONGEST = 1024;

  private static final String[] LIBRARIES =
      """
      java. javax. jakarta. jdk. sun. com.sun. kotlin. kotlinx. scala. io.nilwatch.agent. \
      redis.clients. io.lettuce. org.apache.commons. org.springframework. org.aspectj. reactor. \
      io.netty. io.opentelemetry. io.micrometer. brave. org.apache.catalina. org.apache.coyote. \
      org.apache.tomcat. org.eclipse.jetty. io.undertow. org.junit. org.testng. org.assertj. \
      org.apache.maven. org.gradle. worker.org.gradle.\
      """
          .split(" ", -1);

  private static final StackWalker WALKER =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private static final ClassValue<Boolean> IS_LIBRARY =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          for (String prefix : LIBRARIES) {
            if (type.getName().startsWith(prefix)) {
              return true;
            }
          }
          return false;
        }
      };

  private Sites() {}

  /** The site in UTF-8, one character for each byte, or null if only libraries are on the stack. */
  static @Nullable String current() {
    return WALKER.walk(Sites::describe);
  }

  private static @Nullable String describe(Stream<StackFrame> stack) {
    StringBuilder site = new StringBuilder();
    Iterator<StackFrame> frames = stack.iterator();
    StackFrame callee = null;
    for (int depth = 0, found = 0; found < FRAMES && depth < DEEPEST && frames.hasNext(); depth++) {
      StackFrame frame = frames.next();
      // Generated classes, such as proxies, have no lines.
      if (IS_LIBRARY.get(frame.getDeclaringClass())
          || frame.getLineNumber() < 0
          || frame.getFileName() == null
          || (callee != null && isOtherSignatureOf(callee, frame))) {
        continue;
      }
      callee = frame;
      String place = frame.getFileName() + ":" + frame.getLineNumber();
      String function = frame.getClassName() + "." + frame.getMethodName();
      byte[] line = ((found++ == 0 ? "" : "\n") + place + " " + function).getBytes(UTF_8);
      if (site.length() + line.length > LONGEST) {
        break;
      }
      site.append(new String(line, ISO_8859_1));
    }
    return site.isEmpty() ? null : site.toString();
  }

  /** The compiler's bridge to a generic method looks so, and says nothing of who called. */
  private static boolean isOtherSignatureOf(StackFrame callee, StackFrame frame) {
    return frame.getDeclaringClass() == callee.getDeclaringClass()
        && frame.getMethodName().equals(callee.getMethodName())
        && !frame.getDescriptor().equals(callee.getDescriptor());
  }
}
