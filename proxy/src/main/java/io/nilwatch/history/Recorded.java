package io.nilwatch.history;

/** What the traffic thread hands to the rules. None of it changes once it has been handed over. */
public sealed interface Recorded permits Operation, Attempt, Recorded.Gap {
  /** An estimate of the heap that it holds. */
  int bytes();

  /** Commands up to this time may have gone unrecorded, or a flush has made them void. */
  record Gap(long until) implements Recorded {
    @Override
    public int bytes() {
      return 0;
    }
  }
}
