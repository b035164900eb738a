/** Keeps what a mouse points at from moving when the page refreshes. */

const ROW = ":is(li, details, tr):hover";

/** A finger leaves :hover behind where it last touched. */
let isMouse = false;

export function listenToPointer() {
  for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) {
    addEventListener(type, ({ pointerType }) => {
      isMouse = pointerType !== "touch";
    });
  }
}

/** @param {HTMLElement} list */
export function isPointedAt(list) {
  return isMouse && list.querySelector(ROW) !== null;
}

/**
 * Scrolls by as much as the sections above have grown or shrunk.
 * @param {() => void} draw
 */
export function keepingPlace(draw) {
  const pointed = isMouse ? document.querySelector(`.card ${ROW}`) : null;
  const before = pointed?.getBoundingClientRect().top ?? 0;
  draw();
  if (pointed?.checkVisibility()) {
    scrollBy(0, pointed.getBoundingClientRect().top - before);
  }
}
