const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Probe } = require("../src/probe");

const CASES = [
  // What the server sends before it closes, what the client is to read, and whether notes may follow.
  ["+NILWATCH 1\r\n+OK\r\n", "+OK\r\n", true],
  ["+NILWATCH 10\r\n+OK\r\n", "+OK\r\n", false],
  ["+PONG\r\n-ERR no\r\n", "-ERR no\r\n", false],
  ["$4\r\nPONG\r\n:1\r\n", ":1\r\n", false],
  ["-NOAUTH log in\r\n", "", false],
  ["-ERR unknown command\r\n+OK\r\n", "+OK\r\n", false],
  [`-ERR ${"long".repeat(1100)}\r\n+OK\r\n`, "+OK\r\n", false],
  ["-ERR max number of clients\r\n", "-ERR max number of clients\r\n", false],
  ["-ERR going away\r\n", "-ERR going away\r\n", false],
  ["HTTP/1.1 400\r\n", "HTTP/1.1 400\r\n", false],
];

test("only the probe's reply is removed, wherever the bytes are split", () => {
  for (const [sent, read, accepted] of CASES) {
    for (let at = 1; at < sent.length; at++) {
      const probe = new Probe();
      probe.send();
      const parts = [sent.slice(0, at), sent.slice(at)].map((it) => probe.filter(Buffer.from(it)));
      assert.equal(`${parts.join("")}${probe.closed()}`, read);
      assert.equal(probe.state === "accepted", accepted);
    }
  }
});

test("a server that speaks first is not probed", () => {
  const probe = new Probe();
  assert.equal(`${probe.filter(Buffer.from("-DENIED\r\n"))}`, "-DENIED\r\n");
  assert.equal(probe.state, "declined");
});
