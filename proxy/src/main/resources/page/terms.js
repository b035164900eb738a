/** nilwatch's own words. Wherever the page uses one, a tap or a key brings up its meaning. */

import { el, having } from "./dom.js";

/** @type {Record<string, [spellings: string, meaning: string]>} */
const TERMS = {
  Confirmed: ["confirmed", "Proven: this key, or this write, is what aborted the transaction."],
  Healing: [
    "heal|heals|healed|healing",
    "Dropping a watch on a key that you have declared a leak with --heal. It then no longer guards.",
  ],
  Lingering: [
    "lingered|lingering",
    "Open but unused for --release-after. A leaked watch lingers, and so does a slow client's.",
  ],
  Possible: [
    "possible",
    "Correct code can send the same commands, so read the code before you change it.",
  ],
  Probable: ["probable", "The likeliest of several keys or writes, but not proven."],
  Redacted: [
    "redacted",
    "Part of the key looks secret or matches --redact, so a hash stands for it. A search for the real name still finds it.",
  ],
  Released: [
    "released",
    "Moved from its idle connection to one of the proxy's own. It still guards: if its key changes, the next transaction gets nil.",
  ],
  Rescued: [
    "rescue|rescued",
    "An agent showed that another request left a watch on this pooled connection, so nilwatch dropped it and the transaction went ahead.",
  ],
  Window: [
    "window|windows",
    "The time from a connection's first WATCH to the EXEC or UNWATCH that clears it.",
  ],
};

const SPELLINGS = Object.entries(TERMS).map(([name, [words]]) => `(?<${name}>${words})`);

/** Not as a part of a key, a flag or a rule's name. */
const IN_PROSE = new RegExp(
  `(?<![\\w:-])(?:${SPELLINGS.join("|")})(?![\\w-]|(?<!redacted):\\S)`,
  "gi",
);
const IN_KEY = /(?<=\[)(?<Redacted>redacted)(?=:)/g;

/** What cannot hold a button, and names that users chose. */
const LEFT_ALONE = "a, button, h2, pre, bdi, b, .service, .member";

/** A word is explained once in each of these. */
const PASSAGE = "summary, .detail, li, tr, dl > div";

/**
 * Makes each term a button.
 * @param {HTMLElement} model not yet on the page
 */
export function explained(model) {
  const walker = document.createTreeWalker(model, NodeFilter.SHOW_TEXT);
  const done = new Map();
  const texts = [];
  while (walker.nextNode()) {
    texts.push(/** @type {Text} */ (walker.currentNode));
  }
  for (const text of texts) {
    const parent = text.parentElement;
    if (parent && !parent.closest(LEFT_ALONE)) {
      const passage = parent.closest(PASSAGE);
      done.set(passage, done.get(passage) ?? new Set());
      mark(text, parent.closest("code") ? IN_KEY : IN_PROSE, done.get(passage));
    }
  }
  return model;
}

/**
 * @param {Text} text
 * @param {RegExp} words
 * @param {Set<string>} done
 */
function mark(text, words, done) {
  const parts = [];
  let from = 0;
  for (const { 0: word, index, groups = {} } of text.data.matchAll(words)) {
    const name = Object.keys(groups).find((one) => groups[one]) ?? "";
    if (!done.has(name)) {
      done.add(name);
      const attributes = { type: "button", popovertarget: `term-${name}` };
      parts.push(text.data.slice(from, index), having(attributes, el("button.term", word)));
      from = index + word.length;
    }
  }
  if (parts.length > 0) {
    text.replaceWith(...parts, text.data.slice(from));
  }
}

/** The browser opens and closes these. */
export function meanings() {
  return Object.entries(TERMS).map(([name, [, meaning]]) =>
    having({ id: `term-${name}`, popover: "" }, el("p", el("b", name), ". ", meaning)),
  );
}
