package io.nilwatch.lab.agents.program;

import java.util.List;

/** One connection, or a pool of one. It may use only what every supported version has. */
interface Driver extends AutoCloseable {
  void borrow() throws Exception;

  void giveBack() throws Exception;

  default void reconnect() {}

  void watch(String key);

  void unwatch();

  String get(String key);

  void set(String key, String value);

  boolean commit(String key, String value);

  void pipeline(List<String> keys) throws Exception;

  String listen(String channel) throws Exception;
}
