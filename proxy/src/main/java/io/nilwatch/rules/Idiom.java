package io.nilwatch.rules;

import io.nilwatch.history.Details;
import io.nilwatch.history.Operation;
import io.nilwatch.history.ReadValue;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.ServerInfo.Feature;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A loop of one read and at most one write that a single command could replace, best first. */
enum Idiom {
  INCRBY("INCRBY key amount", "adds the same amount to a number"),
  HINCRBY("HINCRBY key field amount", "adds the same amount to a field"),
  SET_NX("SET key value NX", "writes only if the key is absent"),
  SET_XX("SET key value XX", "writes only if the key exists"),
  SET_GET("SET key value GET", "writes the same value whatever it read"),
  HSETNX("HSETNX key field value", "writes only if the field is absent"),
  ZADD_GT("ZADD key GT score member", "writes only a higher score"),
  SET_IFEQ(
      Feature.SET_IFEQ,
      "Every sampled attempt reads a string and at most overwrites it. Keep the GET and its"
          + " checks, and replace WATCH, MULTI and EXEC with SET key value IFEQ old, keeping any"
          + " expiry option or KEEPTTL. IFEQ never creates a key, so use NX in its place if GET"
          + " found none. On nil, nothing was written: retry from the GET."),
  DELEX(Feature.DELEX, deleteFix("DELEX key IFEQ value")),
  DELIFEQ(Feature.DELIFEQ, deleteFix("DELIFEQ key value"));

  private static final String UNSEEN_BRANCH =
      "The code may have a condition, such as a limit, that no sampled attempt has met.";
  private static final String UNSEEN_WRITE =
      "The code may rely on WATCH to notice writes that leave the value as it was.";
  private static final String COMPARES_VALUES =
      " It compares only values: keep WATCH if a new expiry, or a value that changes and changes"
          + " back, must stop the write.";

  final String fix;
  final String innocentReading;
  private final @Nullable Feature needs;

  Idiom(String command, String habit) {
    fix =
        "Every sampled attempt %s. Replace the loop with %s, which never has to retry."
            .formatted(habit, command);
    innocentReading = UNSEEN_BRANCH;
    needs = null;
  }

  /** A command that compares the value, where the loop watches the key. */
  Idiom(Feature needs, String advice) {
    fix = advice + COMPARES_VALUES;
    innocentReading = UNSEEN_WRITE;
    this.needs = needs;
  }

  private static String deleteFix(String command) {
    return "Every sampled attempt reads a string and at most deletes it. To release a lock, replace"
        + " the loop with "
        + command
        + ", passing the holder's unique token. For any other check, keep the GET, pass what it"
        + " returned, and retry from the GET on 0.";
  }

  boolean isOn(ServerInfo server) {
    return needs == null || server.has(needs);
  }

  /** Whether the loop may decline to write. */
  boolean isConditional() {
    return this != INCRBY && this != HINCRBY && this != SET_GET;
  }

  /**
   * NaN if the attempt does not fit. Otherwise the amount added, or the digest of the value, for an
   * idiom in which that is constant.
   *
   * @param write null if the attempt declined to write
   */
  double measure(Operation read, ReadValue found, @Nullable Operation write) {
    if (write == null) {
      return declinesOn(found) && startsWith(read) ? 0 : Double.NaN;
    }
    ReadValue second = argumentsOf(write).argument(2);
    ReadValue third = argumentsOf(write).argument(3);
    if (!startsWith(read) || !endsWith(write, read)) {
      return Double.NaN;
    }
    return switch (this) {
      case INCRBY -> increase(found, second);
      case HINCRBY -> increase(found, third);
      case SET_GET -> second == null ? Double.NaN : (double) second.digest();
      case SET_NX, HSETNX -> found.isAbsent() ? 0 : Double.NaN;
      case SET_XX, DELEX, DELIFEQ -> found.isAbsent() ? Double.NaN : 0;
      case SET_IFEQ -> 0;
      case ZADD_GT ->
          found.isAbsent() || (second != null && second.decimal() > found.decimal())
              ? 0
              : Double.NaN;
    };
  }

  private boolean declinesOn(ReadValue found) {
    return switch (this) {
      case INCRBY, HINCRBY, SET_GET -> false;
      case SET_NX, HSETNX, ZADD_GT -> !found.isAbsent();
      case SET_XX -> found.isAbsent();
      case SET_IFEQ, DELEX, DELIFEQ -> true;
    };
  }

  private boolean startsWith(Operation read) {
    return switch (this) {
      case INCRBY, SET_GET, SET_IFEQ, DELEX, DELIFEQ -> read.is("GET");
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
      case INCRBY ->
          write.is("SET")
              && argumentsOf(write).argumentCount() == (argumentsOf(write).keepsTtl() ? 4 : 3);
      case SET_GET -> write.is("SET");
      case SET_NX, SET_XX -> write.is("SET", "SETEX", "PSETEX");
      case HINCRBY, HSETNX -> write.is("HSET", "HMSET") && hasOnlyMemberOf(read, write, 2);
      case ZADD_GT -> write.is("ZADD") && hasOnlyMemberOf(read, write, 3);
      case SET_IFEQ ->
          write.is("SETEX", "PSETEX") || (write.is("SET") && hasOnlyTtlOption(argumentsOf(write)));
      case DELEX, DELIFEQ -> write.is("DEL", "UNLINK");
    };
  }

  /** IFEQ cannot be combined with another condition, and GET would hide whether it wrote. */
  private static boolean hasOnlyTtlOption(Details set) {
    return set.argumentCount() == 3 + (set.keepsTtl() ? 1 : 0) + (set.setsTtl() ? 2 : 0);
  }

  private static boolean hasOnlyMemberOf(Operation read, Operation write, int index) {
    ReadValue asked = argumentsOf(read).argument(2);
    ReadValue written = argumentsOf(write).argument(index);
    return argumentsOf(write).argumentCount() == 4
        && asked != null
        && written != null
        && asked.digest() == written.digest();
  }

  static Details argumentsOf(Operation recordedInFull) {
    return Objects.requireNonNull(recordedInFull.details());
  }

  private static double increase(ReadValue before, @Nullable ReadValue after) {
    double amount =
        after == null ? Double.NaN : after.integer() - (before.isAbsent() ? 0 : before.integer());
    return amount == 0 ? Double.NaN : amount;
  }
}
