package io.nilwatch.lab.race;

import java.util.List;

/** Threads of one program that raise one counter through a client library. */
interface LibraryRace extends Race {
  int THREADS = 16;
  String KEY = "counter";

  @Override
  default List<String> keys() {
    return List.of(KEY);
  }
}
