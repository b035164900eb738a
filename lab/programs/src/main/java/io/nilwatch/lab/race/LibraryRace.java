package io.nilwatch.lab.race;

/** Threads of one program that raise one counter through a client library. */
interface LibraryRace extends Race {
  int THREADS = 16;
}
