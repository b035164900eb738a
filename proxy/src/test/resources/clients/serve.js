// The side of ScriptApplication.java's protocol that the Node.js clients share.
const input = require("node:readline").createInterface({ input: process.stdin });
const lines = input[Symbol.asyncIterator]();
input.on("close", () => process.exit());

async function ask(line) {
  console.log(String(line));
  return (await lines.next()).value;
}

async function work(attempt, worker, increments) {
  let attempts = 0;
  const meanwhile = () => attempts === 0 && ask("paused");
  for (let commits = 0; commits < increments; attempts++) {
    commits += (await attempt(meanwhile, worker)) ? 1 : 0;
  }
  return attempts - increments;
}

module.exports = async function serve(version, attempt) {
  for (let answer = version; ; ) {
    const [length, increments] = (await ask(answer)).split(" ").map(Number);
    const workers = Array.from({ length }, (_, worker) => work(attempt, worker, increments));
    answer = (await Promise.all(workers)).reduce((sum, aborts) => sum + aborts);
  }
};
