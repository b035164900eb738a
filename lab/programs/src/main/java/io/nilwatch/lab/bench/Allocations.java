package io.nilwatch.lab.bench;

import static java.util.Objects.requireNonNull;

import com.sun.tools.attach.AgentInitializationException;
import com.sun.tools.attach.AgentLoadException;
import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Asks an {@link AllocationAgent}. Remote JMX would add its own weight to the proxy's memory. */
record Allocations(Socket socket) implements AutoCloseable {
  static Allocations attach(long pid) throws IOException {
    Path jar = Files.createTempFile("nilwatch-agent-", ".jar");
    jar.toFile().deleteOnExit();
    writeAgent(jar);
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      VirtualMachine proxy = VirtualMachine.attach(String.valueOf(pid));
      try {
        proxy.loadAgent(jar.toString(), String.valueOf(listener.getLocalPort()));
      } finally {
        proxy.detach();
      }
      return new Allocations(listener.accept());
    } catch (AttachNotSupportedException | AgentLoadException | AgentInitializationException e) {
      throw new IllegalStateException("Could not count the proxy's allocations: " + e, e);
    }
  }

  private static void writeAgent(Path jar) throws IOException {
    String name = AllocationAgent.class.getName();
    String file = name.replace('.', '/') + ".class";
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Agent-Class", name);
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
        InputStream in = requireNonNull(AllocationAgent.class.getResourceAsStream("/" + file))) {
      out.putNextEntry(new JarEntry(file));
      in.transferTo(out);
    }
  }

  long relayBytes() throws IOException {
    socket.getOutputStream().write(0);
    return new DataInputStream(socket.getInputStream()).readLong();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
