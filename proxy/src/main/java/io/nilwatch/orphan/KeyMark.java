package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import io.nilwatch.session.Watch;

/**
 * A key in a database as one positive number, from which the name cannot be read back: 47 bits of
 * its digest, and 16 for the database. State files hold these, so the sum must never change.
 */
final class KeyMark {
  private static final int DATABASE_BITS = 16;
  private static final int ANY_DATABASE = (1 << DATABASE_BITS) - 1;

  private KeyMark() {}

  static long of(Key key, int database) {
    boolean fits = database != Watch.ANY_DATABASE && database + 1 < ANY_DATABASE;
    return key.digest(0) >>> (DATABASE_BITS + 1) << DATABASE_BITS
        | (fits ? database + 1 : ANY_DATABASE);
  }

  static long inAnyDatabase(long mark) {
    return mark | ANY_DATABASE;
  }
}
