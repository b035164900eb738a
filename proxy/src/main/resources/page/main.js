/** Asks the proxy every two seconds and whenever the view changes, and draws what it says. */

/** @import {Snapshot} from "./api.js" */
import { load, Refusal } from "./api.js";
import { lacksLinked } from "./conflicts.js";
import { listenToControls, revealConflicts, revealFix, setControls } from "./controls.js";
import { listenForCopying } from "./copy.js";
import { byId, el, having, show } from "./dom.js";
import { keepingPlace, listenToPointer } from "./pointer.js";
import { fillSearch, linkWhatWasFound } from "./search.js";
import { drawChoices, drawSections } from "./sections.js";
import { meanings } from "./terms.js";
import { ago, stamp } from "./time.js";
import { amend, currentView, isSearching } from "./view.js";
import { code } from "./words.js";

const REFRESH_MILLIS = 2000;

/** @type {Snapshot | null} */
let latest = null;
let receivedAt = 0;
/** @type {unknown} why the last question got no answer */
let failure = null;
let paused = false;
/** Whether the page has yet to show the view that the reader asked for. */
let asked = true;
/** Counts questions, so that a slow answer cannot overwrite a later one. */
let questions = 0;

async function refresh() {
  const question = ++questions;
  const view = currentView();
  /** @type {unknown} */
  let error = null;
  const snapshot = await load(view).catch((thrown) => {
    error = thrown;
    return null;
  });
  // A pause must not keep another view's figures on the page.
  if (question === questions && (asked || !paused)) {
    failure = error;
    if (snapshot) {
      accept(snapshot);
    }
    drawState();
  }
}

/** @param {Snapshot} snapshot */
function accept(snapshot) {
  const first = latest === null;
  const restarted = latest !== null && hasRestarted(latest, snapshot);
  if (restarted) {
    amend({ conflict: "", before: "" });
  }
  linkWhatWasFound(snapshot.conflicts);
  const view = currentView();
  if (asked || restarted) {
    drawSections(snapshot, view, false);
  } else {
    keepingPlace(() => drawSections(snapshot, view, true));
  }
  if (asked) {
    setControls(view);
  }
  if (first && (isSearching(view) || view.before || view.conflict)) {
    revealConflicts();
  } else if (first && view.fix) {
    revealFix();
  }
  latest = snapshot;
  receivedAt = Date.now();
  asked = false;
}

/**
 * A fleet outlasts the member that answers for it, so there only the loss of the open conflict counts.
 * A proxy that a test suite embeds restarts within one process.
 * @param {Snapshot} before
 * @param {Snapshot} now
 */
function hasRestarted(before, now) {
  const newProcess = before.status.process !== now.status.process;
  return now.ofFleet
    ? newProcess && lacksLinked(now, currentView())
    : newProcess || (!before.ofFleet && before.summary.since !== now.summary.since);
}

function showNewView() {
  paused = false;
  asked = true;
  setControls(currentView());
  return refresh();
}

/** For a choice that needs no new answer, and so also works on a paused page. */
function redraw() {
  if (latest && !asked) {
    drawChoices(latest, currentView());
  }
}

async function keepRefreshing() {
  try {
    if (paused) {
      drawState();
    } else if (!(document.hidden && latest)) {
      await refresh();
    }
  } finally {
    setTimeout(keepRefreshing, REFRESH_MILLIS);
  }
}

function drawState() {
  const trouble = failure instanceof Refusal ? "Stopped" : "Not answering";
  const state = (paused && "Paused") || (failure ? trouble : "Live");
  document.body.dataset.state = state;
  show("state", state);
  show("pause", paused ? "Resume" : "Pause");
  show("alert", alarm());
  if (latest) {
    const age = state !== "Live" && el("b", `, ${ago(Date.now() - receivedAt)}`);
    show("as-of", stamp(latest.summary.time), age);
  }
}

function alarm() {
  if (failure instanceof Refusal) {
    const home = having({ href: location.pathname }, el("a", "Open the usual view"));
    return el("p.alert", el("b", "This view cannot be shown"), `: ${failure.message}. `, home);
  }
  if (failure) {
    const age = latest && ` What you see is from ${stamp(latest.summary.time)}.`;
    return el("p.alert", el("b", "nilwatch is not answering."), age, " This page keeps trying.");
  }
  if (latest && !latest.status.redisAnswers) {
    const what = el("b", "Redis is not answering");
    return el("p.alert", what, " at ", code(latest.status.upstream), ".");
  }
  return null;
}

byId("pause").addEventListener("click", () => {
  paused = !paused;
  drawState();
});
listenToControls(showNewView, redraw);
listenForCopying();
listenToPointer();
document.body.append(...meanings());
fillSearch();
setControls(currentView());
keepRefreshing();
