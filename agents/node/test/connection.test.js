const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Connection } = require("../src/connection");
const { Probe } = require("../src/probe");

function firstNoteAfterCut(leaseOfWatch, lease) {
  const connection = new Connection();
  connection.done("watch", false, leaseOfWatch);
  const probe = new Probe();
  connection.before(probe, undefined);
  probe.filter(Buffer.from("+NILWATCH 1\r\n"));
  return connection.before(probe, { sender: {}, verb: "multi", lease });
}

test("a cut is told only in the lease that watched", () => {
  assert.match(firstNoteAfterCut(0, 0), /cut-window\r\n\$1\r\n1/);
  assert.match(firstNoteAfterCut(1, 1), /cut-window\r\n\$1\r\n1/);
  assert.match(firstNoteAfterCut(1, 2), /reconnects/);
  assert.doesNotMatch(firstNoteAfterCut(1, 2), /cut-window/);
});
