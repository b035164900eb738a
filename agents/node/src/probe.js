"use strict";

const COMMAND = "*1\r\n$4\r\npInG\r\n";
const LONGEST_REPLY = 4096;
const NOTHING = Buffer.alloc(0);

/** What a server says unasked before it closes. A client may not live to read it any later. */
const REFUSAL = /^-(ERR max number|DENIED)/;
const ANSWERING_ERROR = /^-(NOAUTH|NOPERM)/;

/** The probe on one socket, and the reading of its reply. See docs/agent-protocol.md. */
class Probe {
  /** Whether any socket has reached nilwatch. */
  static everAccepted = false;

  /** @type {"unsent" | "sent" | "accepted" | "declined"} */
  state = "unsent";
  /** Whether the client has had bytes after the reply, so that the agent need read no more. */
  over = false;
  #reply = "";
  #linesLeft = 0;
  #heldError = "";

  /** The bytes to put before the socket's first command. */
  send() {
    this.state = "sent";
    return COMMAND;
  }

  /**
   * What the client is to read of the socket's next bytes, which may be nothing.
   * @param {Buffer} bytes
   */
  filter(bytes) {
    if (this.state === "sent") {
      return this.#withoutReply(bytes);
    }
    if (this.state === "unsent") {
      this.state = "declined";
    }
    this.#heldError = "";
    this.over = true;
    return bytes;
  }

  /** @param {Buffer} bytes */
  #withoutReply(bytes) {
    if (this.#reply === "") {
      // What does not speak RESP is for the client to complain of.
      this.#linesLeft = { "+": 1, "-": 1, $: 2 }[bytes.toString("latin1", 0, 1)] ?? 0;
    }
    let end = 0;
    while (this.#linesLeft > 0 && end < bytes.length) {
      const next = bytes.indexOf("\n", end) + 1;
      end = next || bytes.length;
      this.#linesLeft -= next ? 1 : 0;
    }
    this.#reply = (this.#reply + bytes.toString("latin1", 0, end)).slice(0, LONGEST_REPLY);
    if (this.#linesLeft > 0) {
      return NOTHING;
    }
    this.state = this.#reply === "+NILWATCH 1\r\n" ? "accepted" : "declined";
    Probe.everAccepted ||= this.state === "accepted";
    const reply = `${this.#reply.trimEnd()}\r\n`;
    const rest = bytes.subarray(end);
    if (REFUSAL.test(reply)) {
      return Buffer.concat([Buffer.from(reply, "latin1"), rest]);
    }
    if (rest.length === 0 && reply.startsWith("-") && !ANSWERING_ERROR.test(reply)) {
      this.#heldError = reply;
    }
    return rest;
  }

  /**
   * The socket has closed. If one error is all that the server sent, it was no reply but the reason
   * for closing, and the client must be given it after all.
   */
  closed() {
    const error = Buffer.from(this.#heldError, "latin1");
    this.#heldError = "";
    return error;
  }
}

/**
 * Passes on an event of a socket, without the reply to its probe.
 * @param {Probe} probe
 * @param {(event: string | symbol, ...args: unknown[]) => boolean} emit
 * @param {object} socket
 * @param {[string | symbol, ...unknown[]]} args
 */
function emitFiltered(probe, emit, socket, args) {
  const [event, bytes] = args;
  if (event === "data" && Buffer.isBuffer(bytes)) {
    const rest = probe.filter(bytes);
    return rest.length === 0 || emit.call(socket, event, rest);
  }
  if (event === "end" || event === "error" || event === "close") {
    const error = probe.closed();
    if (error.length > 0) {
      emit.call(socket, "data", error);
    }
  }
  return emit.apply(socket, args);
}

exports.Probe = Probe;
exports.emitFiltered = emitFiltered;
