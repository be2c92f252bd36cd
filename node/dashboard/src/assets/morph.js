// Makes the page like a newer copy of it, in place.
//
// Invariant: an open dialog, and a form that was typed in, are not changed, moved or removed; and
// whatever has the focus is not moved, which would take that away.

const BUSY = "dialog[open], form[data-dirty]";

/** @param {Node} node */
function holdsBusy(node) {
  return node instanceof Element && (node.matches(BUSY) || node.querySelector(BUSY) !== null);
}

/**
 * Nodes that are alike in this stand for each other, in their order.
 * @param {Node} node
 * @returns {string}
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const name = node.getAttribute("data-key") ?? (node.id || (node.classList[0] ?? ""));
  return `${node.nodeName} ${name}`;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function copyAttributes(old, fresh) {
  // Whether a section is unfolded is the person's choice.
  const isPersons = (/** @type {string} */ name) => name === "open";
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isPersons(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isPersons(name)) old.setAttribute(name, value);
  }
  if (old instanceof HTMLInputElement && old.type === "checkbox") old.checked = old.defaultChecked;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morphChildren(old, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const unclaimed = new Map();
  for (const child of old.childNodes) {
    const alike = unclaimed.get(identity(child)) ?? [];
    unclaimed.set(identity(child), alike);
    alike.push(child);
  }
  const pairs = [...fresh.childNodes].map((child) => ({
    child,
    twin: unclaimed.get(identity(child))?.shift(),
  }));
  const gone = new Set([...unclaimed.values()].flat());
  for (const child of gone) if (!holdsBusy(child)) child.remove();

  /** @type {ChildNode | null} */
  let next = old.firstChild;
  for (const { child, twin } of pairs) {
    while (next && gone.has(next)) next = next.nextSibling;
    if (twin && (twin === next || twin.contains(document.activeElement) || holdsBusy(twin))) {
      // Those that it passes are put after it when their turn comes.
      next = twin.nextSibling;
    } else {
      old.insertBefore(twin ?? child, next);
    }
    if (twin) morph(twin, child);
  }
}

/**
 * `fresh` is taken apart.
 * @param {Node} old
 * @param {Node} fresh
 */
export function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.matches(BUSY)) {
    copyAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}
