/** Builds elements and updates the page in place. A string only ever becomes a text node. */

/** @typedef {Node | string | null | false} Child */

/**
 * @param {string} selector a tag and its classes, as in "p.note"
 * @param {...Child} children
 */
export function el(selector, ...children) {
  const [tag = "", ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter((child) => child !== null && child !== false));
  return element;
}

/**
 * @param {Record<string, string>} attributes
 * @param {HTMLElement} element
 */
export function having(attributes, element) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, value);
  }
  return element;
}

/**
 * Names an item of a list, so that it stays the same element when the list changes.
 * @param {string} key
 * @param {HTMLElement} element
 */
export function keyed(key, element) {
  return having({ "data-key": key }, element);
}

/**
 * Gives the style sheet a fraction to size or place the element by.
 * @param {number} fraction
 * @param {HTMLElement} element
 */
export function scaled(fraction, element) {
  element.style.setProperty("--share", String(Math.min(1, Math.max(0, fraction || 0))));
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) {
    throw new Error(`the page has no #${id}`);
  }
  return element;
}

/**
 * Changes only what differs, so that focus, selected text and open rows outlast a refresh.
 * @param {string} id
 * @param {...Child} children
 */
export function show(id, ...children) {
  updateChildren(byId(id), el("div", ...children));
}

/**
 * @param {Element} parent
 * @param {Element} model
 */
function updateChildren(parent, model) {
  const spare = [...parent.childNodes];
  const wanted = [...model.childNodes].map((fresh) => {
    const index = spare.findIndex((old) => identity(old) === identity(fresh));
    const [old] = index < 0 ? [] : spare.splice(index, 1);
    return old ? update(old, fresh) : fresh;
  });
  for (const old of spare) {
    old.remove();
  }
  // Moving a node drops its focus, so the others move around the one that has it.
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next || node.contains(document.activeElement)) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}

/** @param {Node} node */
function identity(node) {
  return node instanceof HTMLElement ? `${node.tagName} ${node.dataset.key}` : node.nodeName;
}

/**
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function update(old, fresh) {
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) {
    updateAttributes(old, fresh);
    updateChildren(old, fresh);
  } else if (old.nodeValue !== fresh.nodeValue) {
    old.nodeValue = fresh.nodeValue;
  }
  return old;
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 */
function updateAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) {
      continue;
    }
    if (name === "style") {
      // The content security policy forbids setting it as an attribute.
      old.style.cssText = fresh.style.cssText;
    } else if (value === null) {
      old.removeAttribute(name);
    } else {
      old.setAttribute(name, value);
    }
  }
}
