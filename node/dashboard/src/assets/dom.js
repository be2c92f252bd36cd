// Finding elements by their type, and saying things to the person.

const TOAST_MS = 3500;
/** A notice or a fault takes longer to read. */
const LONG_TOAST_MS = 9000;

/**
 * The element that a page always has.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Calls `handle` for each event of a type that comes from inside an element that matches.
 * @template {keyof DocumentEventMap} K
 * @template {Element} T
 * @param {K} name
 * @param {string} selector
 * @param {new () => T} type
 * @param {(element: T, event: DocumentEventMap[K]) => unknown} handle
 */
export function on(name, selector, type, handle) {
  document.addEventListener(name, (event) => {
    const element = event.target instanceof Element ? event.target.closest(selector) : null;
    if (element instanceof type) handle(element, event);
  });
}

/**
 * One of the sentences that the page has for scripts, in its language.
 * @param {"copied" | "selected" | "unreachable" | "oversized"} name
 * @returns {string}
 */
export function words(name) {
  return find("#toasts", HTMLElement).dataset[name] ?? name;
}

/**
 * @param {string} text
 * @param {"" | "warn" | "bad"} tone
 */
export function toast(text, tone = "") {
  const [shelf, note] = [find("#toasts", HTMLElement), document.createElement("p")];
  note.className = tone;
  note.textContent = text;
  shelf.append(note);
  // Opened anew, it lies over any dialog.
  shelf.togglePopover(false);
  shelf.togglePopover(true);
  setTimeout(() => note.remove(), tone ? LONG_TOAST_MS : TOAST_MS);
}
