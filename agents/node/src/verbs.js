// What a command does, as far as that decides its note. An unknown command counts as a write.
"use strict";

/**
 * A `script` is a write whose first key is its third argument. A client sends `upkeep` by itself,
 * in whatever context it was connected from, so that has no note.
 * @typedef {"watch" | "multi" | "unwatch" | "end" | "read" | "script" | "write" | "upkeep"} Verb
 */

/** @type {[Verb, string][]} */
const NAMES = [
  ["watch", "WATCH"],
  ["multi", "MULTI"],
  ["unwatch", "UNWATCH"],
  ["end", "EXEC DISCARD RESET"],
  ["script", "EVAL EVALSHA FCALL"],
  [
    "read",
    `ACL BITCOUNT BITFIELD_RO BITPOS COMMAND CONFIG DBSIZE DUMP ECHO EXISTS EXPIRETIME GEODIST
    GEOHASH GEOPOS GEOSEARCH GET GETBIT GETRANGE HEXISTS HGET HGETALL HKEYS HLEN HMGET HRANDFIELD
    HSCAN HSTRLEN HTTL HVALS JSON.GET JSON.MGET KEYS LINDEX LLEN LPOS LRANGE MGET PEXPIRETIME
    PFCOUNT PTTL PUBLISH PUBSUB SCAN SCARD SCRIPT SDIFF SINTER SISMEMBER SMEMBERS SMISMEMBER SORT_RO
    SPUBLISH SRANDMEMBER SSCAN STRLEN SUNION TIME TTL TYPE WAIT XLEN XPENDING XRANGE XREAD XREVRANGE
    ZCARD ZCOUNT ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZRANK ZREVRANGE
    ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE`,
  ],
  [
    "upkeep",
    `ASKING AUTH CLIENT CLUSTER HELLO INFO MONITOR PING PSUBSCRIBE PUNSUBSCRIBE QUIT READONLY
    READWRITE ROLE SELECT SENTINEL SSUBSCRIBE SUBSCRIBE SUNSUBSCRIBE UNSUBSCRIBE`,
  ],
];
const MOST_NAMES = 2048;

/** It also learns the other spellings that the application uses. */
const BY_NAME = new Map(
  NAMES.flatMap(([verb, names]) => names.split(/\s+/).map((name) => [name, verb])),
);

/**
 * @param {string} name
 * @returns {Verb}
 */
function verbOf(name) {
  let verb = BY_NAME.get(name);
  if (!verb) {
    verb = BY_NAME.get(name.toUpperCase()) ?? "write";
    if (BY_NAME.size < MOST_NAMES && name.length < 64) {
      BY_NAME.set(name, verb);
    }
  }
  return verb;
}

/**
 * Whether it opens or ends a window or a transaction.
 * @param {Verb} verb
 */
function isBoundary(verb) {
  return verb === "watch" || verb === "multi" || verb === "unwatch" || verb === "end";
}

module.exports = { verbOf, isBoundary };
