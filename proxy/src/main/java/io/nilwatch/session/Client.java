package io.nilwatch.session;

import org.jspecify.annotations.Nullable;

/**
 * Who is on a connection. The name and library are the client's own text.
 *
 * @param id the connection's number within this process
 * @param address the peer's {@code host:port}
 * @param name from {@code CLIENT SETNAME} or {@code HELLO}
 * @param library from {@code CLIENT SETINFO LIB-NAME}
 * @param agent whether an agent has probed this connection
 */
public record Client(
    long id, String address, @Nullable String name, @Nullable String library, boolean agent) {
  public Client(long id, String address, @Nullable String name, @Nullable String library) {
    this(id, address, name, library, false);
  }
}
