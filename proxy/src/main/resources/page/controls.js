/** Turns the reader's choices into changes of the view, and shows a view in the controls. */

/** @import {View} from "./view.js" */
import { proxyTime } from "./api.js";
import { byId } from "./dom.js";
import { fillSearch, submitSearch } from "./search.js";
import { amend, currentView, DEFAULT_RANGE, go } from "./view.js";

/** @param {View} view */
export function setControls(view) {
  /** @type {Record<string, string>} */
  const chosen = {
    scope: view.scope === "instance" ? "instance" : "fleet",
    range: view.since ? "" : (view.range ?? DEFAULT_RANGE),
    hottest: view.hottest ?? "keys",
  };
  for (const radio of document.querySelectorAll("input")) {
    radio.checked = radio.value === chosen[radio.name];
  }
  byId("afresh").classList.toggle("chosen", "since" in view);
  for (const row of document.querySelectorAll("details")) {
    row.open = row.dataset.key === view[kindOf(row)];
  }
}

export function revealConflicts() {
  byId("conflicts-card").scrollIntoView();
  byId("conflicts-title").focus({ preventScroll: true });
  byId("conflicts").querySelector("[open]")?.scrollIntoView({ block: "nearest" });
}

export function revealFix() {
  const row = /** @type {HTMLElement | null} */ (document.querySelector(".fixes [open] summary"));
  row?.scrollIntoView({ block: "center" });
  row?.focus({ preventScroll: true });
}

/**
 * @param {() => Promise<void>} ask called when the view needs a new answer
 * @param {() => void} redraw called when the last answer will do
 */
export function listenToControls(ask, redraw) {
  /** @type {(id: string, choose: (value: string) => void) => void} */
  const onChoice = (id, choose) =>
    byId(id).addEventListener("change", ({ target }) => {
      choose(/** @type {HTMLInputElement} */ (target).value);
    });
  /** @param {View} changes */
  const askFor = (changes) => {
    go(changes);
    return ask();
  };
  const search = () => {
    submitSearch();
    ask();
  };

  onChoice("scope", (scope) => askFor({ scope, pair: "", before: "", conflict: "" }));
  onChoice("range", (range) => askFor({ range, since: "" }));
  onChoice("search-cause", search);
  onChoice("grouping", (hottest) => {
    go({ hottest });
    redraw();
  });
  byId("afresh").addEventListener("click", async () => {
    // If the proxy does not answer, the page already says so.
    const since = await proxyTime().catch(() => null);
    if (since) {
      askFor({ since, range: "", before: "", conflict: "", fix: "" });
    }
  });
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  byId("contention").addEventListener("click", ({ target }) => {
    const pair = target instanceof Element && target.closest("button")?.dataset.pair;
    if (pair) {
      go({ pair: pair === currentView().pair ? "" : pair });
      redraw();
      byId("contention").querySelector(".answer")?.scrollIntoView({ block: "nearest" });
    }
  });
  byId("main").addEventListener("click", (event) => {
    const changes = changesOf(event);
    if (changes) {
      event.preventDefault();
      const drawn = askFor(changes);
      if ("conflict" in changes) {
        fillSearch();
        revealConflicts();
      } else if (changes.fix) {
        drawn.then(revealFix);
      }
    }
  });
  byId("main").addEventListener("toggle", noteOpenRow, { capture: true });
  addEventListener("popstate", () => {
    fillSearch();
    ask();
  });
}

/**
 * With a key held down, a link is the browser's to open elsewhere.
 * @param {MouseEvent} click
 * @returns {View | null}
 */
function changesOf({ target, ctrlKey, metaKey, shiftKey }) {
  const changes = target instanceof Element && target.closest("a")?.dataset.changes;
  return changes && !ctrlKey && !metaKey && !shiftKey ? JSON.parse(changes) : null;
}

/** @param {Event} toggle */
function noteOpenRow({ target: row }) {
  if (row instanceof HTMLDetailsElement && row.isConnected) {
    const kind = kindOf(row);
    if (row.open) {
      amend({ [kind]: row.dataset.key });
    } else if (currentView()[kind] === row.dataset.key) {
      const other = row.parentElement?.querySelector("[open]");
      amend({ [kind]: other?.getAttribute("data-key") ?? "" });
    }
  }
}

/** @param {HTMLElement} row */
function kindOf(row) {
  return row.closest("#conflicts") ? "conflict" : "fix";
}
