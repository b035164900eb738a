"use strict";

const { isBoundary } = require("./verbs");
const { Window } = require("./window");

/** @import { Probe } from "./probe" */
/** @import { Note } from "./sender" */

// Worker threads each have their own.
const PROCESS = `${Math.floor(Math.random() * 2 ** 52).toString(36)}-`;
let connections = 0;

/** What outlives the sockets of one client, and turns its notes into bytes. */
class Connection {
  #id = PROCESS + ++connections;
  #reconnects = -1;
  /** Only commands that are done count, since a client may send the others on the next socket. */
  #window = new Window();
  #leaseOfWatch = 0;
  #leaseOfCut = 0;

  /** @type {Probe | undefined} */
  #probe;
  #introduced = false;
  #sawMulti = false;
  /** Whether this socket has carried an EXEC or the like, which leaves nothing of a cut window. */
  #ended = false;

  /** Whether the client will itself refuse the transaction of a window that was cut. */
  refusesCutWindow = () => false;

  /**
   * Writes to the current socket, between two commands.
   * @type {(bytes: string) => void}
   */
  write = () => {};

  /** Whether a proxy may come to read a note. */
  mayBeHeard() {
    return this.#probe?.state !== "declined";
  }

  /**
   * Whether `before` has any use for it. A plain read mostly has nothing to say.
   * @param {Note} note
   */
  needs(note) {
    return note.noted || isBoundary(note.verb) || !this.#introduced;
  }

  /**
   * The bytes to write before a command, which may be none.
   * @param {Probe} probe that of the socket
   * @param {Note | undefined} note
   */
  before(probe, note) {
    if (probe !== this.#probe) {
      this.#probe = probe;
      this.#reconnects++;
      this.#introduced = this.#sawMulti = this.#ended = false;
      this.#window.reconnected();
      this.#leaseOfCut = this.#leaseOfWatch;
    }
    const verb = note?.verb ?? "upkeep";
    // The EXEC of a MULTI on this socket ends the window too, but only after its own note.
    const over = this.#ended || (verb === "end" && !this.#sawMulti);
    this.#ended ||= verb === "end" || (verb === "unwatch" && !this.#sawMulti);
    this.#sawMulti ||= verb === "multi";
    if (probe.state === "unsent") {
      return probe.send();
    }
    if (probe.state !== "accepted" || !note || verb === "upkeep") {
      return "";
    }
    if (verb === "watch") {
      note.sender.watchedOn = this;
    }
    const bytes = encode(
      note.site,
      note.trace,
      note.turn && PROCESS + note.turn.caller.id,
      note.lease,
      this.#introduced ? undefined : this.#introduction(note, this.#window.cut && !over),
    );
    this.#introduced = true;
    return bytes;
  }

  /**
   * Where the agent cannot be exact, it leaves cut-window out, and the proxy judges by the wire.
   * @param {Note} note
   * @param {boolean} cut
   */
  #introduction(note, cut) {
    const fields = [field("connection", this.#id), field("reconnects", `${this.#reconnects}`)];
    // A window that was left in the pool may be a leak that nobody counts on.
    const lentAgain = note.lease !== this.#leaseOfCut && this.#leaseOfCut !== 0;
    const unsure =
      note.sender.changesConnections || (cut && (lentAgain || this.refusesCutWindow()));
    return unsure ? fields : [...fields, field("cut-window", cut ? "1" : "0")];
  }

  /**
   * A command is done. A WATCH or MULTI that failed began nothing, but an EXEC that failed is
   * still the end.
   * @param {import("./verbs").Verb} verb
   * @param {boolean} failed
   */
  done(verb, failed, lease = 0) {
    if (verb === "watch" && !failed) {
      this.#leaseOfWatch = lease;
    }
    if (!failed || verb === "end" || verb === "unwatch") {
      this.#window.apply(verb);
    }
  }

  /**
   * Sends a note by itself.
   * @param {number} lease
   */
  announce(lease) {
    if (this.#introduced) {
      this.write(encode(undefined, undefined, undefined, lease, undefined));
    }
  }

  /**
   * Whether notes have gone out on this socket.
   * @param {Probe | undefined} probe
   */
  isOn(probe) {
    return probe === this.#probe;
  }
}

/**
 * @param {string | undefined} site
 * @param {string | undefined} trace
 * @param {string | undefined} caller
 * @param {number} lease
 * @param {string[] | undefined} more
 */
function encode(site, trace, caller, lease, more) {
  if (!(site || trace || caller || lease || more)) {
    return "";
  }
  const count = (site ? 1 : 0) + (trace ? 1 : 0) + (caller ? 1 : 0) + (lease ? 1 : 0);
  return (
    `*${1 + 2 * (count + (more?.length ?? 0))}\r\n$8\r\nNILWATCH\r\n` +
    field("site", site) +
    field("trace", trace) +
    field("caller", caller) +
    field("lease", lease ? `${lease}` : undefined) +
    (more?.join("") ?? "")
  );
}

/**
 * @param {string} name
 * @param {string | undefined} value
 */
function field(name, value) {
  return value ? `$${name.length}\r\n${name}\r\n$${Buffer.byteLength(value)}\r\n${value}\r\n` : "";
}

exports.Connection = Connection;
