"use strict";

/** Whether a series of commands leaves a window or a transaction open. */
class Window {
  watching = false;
  queuing = false;
  /** Whether a window is open that began on an earlier socket. */
  cut = false;

  /** @param {import("./verbs").Verb} verb */
  apply(verb) {
    if (verb === "watch") {
      this.watching = true;
    } else if (verb === "multi") {
      this.queuing = true;
    } else if (verb === "end" || (verb === "unwatch" && !this.queuing)) {
      this.watching = false;
      this.queuing = false;
      this.cut = false;
    }
  }

  /** The connection has a new socket, which has neither the watches nor the queue. */
  reconnected() {
    this.cut = this.watching;
    this.queuing = false;
  }
}

module.exports = { Window };
