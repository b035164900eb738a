package io.nilwatch.rules;

import org.jspecify.annotations.Nullable;

/** A loop of one read and at most one write that a single command could replace. */
enum Idiom {
  INCRBY("INCRBY key amount", "adds the same amount to a number"),
  HINCRBY("HINCRBY key field amount", "adds the same amount to a field"),
  SET_NX("SET key value NX", "writes only if the key is absent"),
  SET_XX("SET key value XX", "writes only if the key exists"),
  SET_GET("SET key value GET", "writes the same value whatever it read"),
  HSETNX("HSETNX key field value", "writes only if the field is absent"),
  ZADD_GT("ZADD key GT score member", "writes only a higher score");

  final String fix;

  Idiom(String command, String habit) {
    fix =
        "Every sampled attempt %s. Replace the loop with %s, which never has to retry."
            .formatted(habit, command);
  }

  /** Whether the loop sometimes declines to write. */
  boolean isConditional() {
    return this != INCRBY && this != HINCRBY && this != SET_GET;
  }

  /**
   * NaN if the attempt does not fit. Otherwise the amount added, or the digest of the value, for an
   * idiom in which that is constant.
   *
   * @param write null if the attempt declined to write
   */
  double measure(Operation read, SampledValue found, @Nullable Operation write) {
    if (write == null) {
      boolean declines = isConditional() && found.isAbsent() == (this == SET_XX);
      return declines && startsWith(read) ? 0 : Double.NaN;
    }
    SampledValue second = write.argument(2);
    SampledValue third = write.argument(3);
    if (!startsWith(read) || !endsWith(write, read)) {
      return Double.NaN;
    }
    return switch (this) {
      case INCRBY -> increase(found, second);
      case HINCRBY -> increase(found, third);
      case SET_GET -> second == null ? Double.NaN : (double) second.digest();
      case SET_NX, HSETNX -> found.isAbsent() ? 0 : Double.NaN;
      case SET_XX -> found.isAbsent() ? Double.NaN : 0;
      case ZADD_GT ->
          found.isAbsent() || (second != null && second.decimal() > found.decimal())
              ? 0
              : Double.NaN;
    };
  }

  private boolean startsWith(Operation read) {
    return switch (this) {
      case INCRBY, SET_GET -> read.is("GET");
      case HINCRBY -> read.is("HGET");
      case SET_NX -> read.is("GET", "EXISTS");
      // After a GET, the new value may depend on the old.
      case SET_XX -> read.is("EXISTS");
      case HSETNX -> read.is("HGET", "HEXISTS");
      case ZADD_GT -> read.is("ZSCORE");
    };
  }

  private boolean endsWith(Operation write, Operation read) {
    return switch (this) {
      case INCRBY -> write.is("SET") && write.argumentCount == (write.keepsTtl ? 4 : 3);
      case SET_GET -> write.is("SET");
      case SET_NX, SET_XX -> write.is("SET", "SETEX", "PSETEX");
      case HINCRBY, HSETNX -> write.is("HSET", "HMSET") && hasOnlyMemberOf(read, write, 2);
      case ZADD_GT -> write.is("ZADD") && hasOnlyMemberOf(read, write, 3);
    };
  }

  private static boolean hasOnlyMemberOf(Operation read, Operation write, int index) {
    SampledValue asked = read.argument(2);
    SampledValue written = write.argument(index);
    return write.argumentCount == 4
        && asked != null
        && written != null
        && asked.digest() == written.digest();
  }

  private static double increase(SampledValue before, @Nullable SampledValue after) {
    double amount =
        after == null ? Double.NaN : after.integer() - (before.isAbsent() ? 0 : before.integer());
    return amount == 0 ? Double.NaN : amount;
  }
}
