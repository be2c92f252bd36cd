// An edit that another's came before. Fields that only one of the two changed are merged; for the
// others the person sees both, and chooses.

import { find } from "./dom.js";
import { fetchPage } from "./live.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */
/** @typedef {Record<string, string[]>} Values */

/** What each form held when the person began, where that is no longer its markup. @type {WeakMap<HTMLFormElement, Values>} */
const bases = new WeakMap();

/**
 * @param {HTMLFormElement} form
 * @returns {Control[]}
 */
function controls(form) {
  return [.../** @type {NodeListOf<Control>} */ (form.querySelectorAll("input, textarea, select"))];
}

/**
 * @param {HTMLFormElement} form
 * @returns {Values}
 */
export function valuesOf(form) {
  /** @type {Values} */
  const values = {};
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string") (values[name] ??= []).push(value);
  }
  return values;
}

/**
 * @param {HTMLFormElement} form
 * @returns {Values}
 */
export function baseOf(form) {
  const untouched = /** @type {HTMLFormElement} */ (form.cloneNode(true));
  HTMLFormElement.prototype.reset.call(untouched);
  return bases.get(form) ?? valuesOf(untouched);
}

/**
 * @param {string[] | undefined} a
 * @param {string[] | undefined} b
 */
export function differ(a = [], b = []) {
  return JSON.stringify([...a].sort()) !== JSON.stringify([...b].sort());
}

/** @param {HTMLFormElement} form */
export function forgetRivals(form) {
  bases.delete(form);
}

/**
 * The field that a name's controls are in.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
function fieldOf(form, name) {
  return controls(form).find((control) => control.name === name)?.closest(".field");
}

/**
 * A field as the person reads it.
 * @param {Element | null | undefined} field
 * @returns {string}
 */
function reading(field) {
  const select = field?.querySelector("select");
  /** @type {Control | null | undefined} */
  const typed = field?.querySelector("textarea, input:not([type=hidden], [type=checkbox])");
  const ticked = [...(field?.querySelectorAll("input:checked") ?? [])];
  return select?.selectedOptions[0]?.text ?? typed?.value ?? ticked.map((box) => box.parentElement?.textContent).join("\n");
}

/**
 * A text, marked from the first to the last word in which it differs from another.
 * @param {string} text
 * @param {string} other
 */
function marked(text, other) {
  const [own, rival] = [text, other].map((it) => it.split(/(\s+)/));
  const shorter = Math.min(own.length, rival.length);
  let start = 0;
  while (start < shorter && own[start] === rival[start]) start++;
  let tail = 0;
  while (start + tail < shorter && own.at(-1 - tail) === rival.at(-1 - tail)) tail++;
  const mark = document.createElement("mark");
  mark.textContent = own.slice(start, own.length - tail).join("");
  return [own.slice(0, start).join(""), mark, own.slice(own.length - tail).join("")];
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLFormElement} theirs
 * @param {string} name
 */
function adopt(form, theirs, name) {
  const field = fieldOf(theirs, name);
  if (field) fieldOf(form, name)?.replaceWith(document.importNode(field, true));
}

/**
 * Brings the form up to the record's present version.
 * @param {HTMLFormElement} form
 * @returns {Promise<"merged" | "shown" | "lost">}
 */
export async function reconcile(form) {
  const theirs = (await fetchPage())?.querySelector(`form[data-key="${form.dataset.key}"]`);
  if (!(theirs instanceof HTMLFormElement)) return "lost";
  const [base, mine, now] = [baseOf(form), valuesOf(form), valuesOf(theirs)];
  const version = theirs.querySelector("[data-version]");
  if (version) form.querySelector("[data-version]")?.replaceWith(version.cloneNode());
  bases.set(form, now);

  const box = find(".rivals", HTMLElement, document.importNode(find("#rivals", HTMLTemplateElement).content, true));
  const pattern = find(".rival", HTMLElement, box);
  pattern.remove();
  for (const name of Object.keys(now).filter((name) => fieldOf(form, name) && differ(base[name], now[name]))) {
    if (!differ(base[name], mine[name])) {
      adopt(form, theirs, name);
    } else if (differ(mine[name], now[name])) {
      const rival = /** @type {HTMLElement} */ (box.appendChild(pattern.cloneNode(true)));
      find("strong", HTMLElement, rival).textContent = fieldOf(form, name)?.querySelector("legend, span")?.textContent ?? name;
      const [their, your] = [theirs, form].map((version) => reading(fieldOf(version, name)));
      find(".theirs pre", HTMLElement, rival).replaceChildren(...marked(their, your));
      find(".yours pre", HTMLElement, rival).replaceChildren(...marked(your, their));
      find("button", HTMLElement, rival).addEventListener("click", () => {
        adopt(form, theirs, name);
        rival.remove();
        if (!box.querySelector(".rival")) box.remove();
        find("footer button:last-child", HTMLElement, form).focus();
      });
    }
  }
  if (!box.querySelector(".rival")) return "merged";
  find(".fault", HTMLElement, form).replaceChildren(box);
  return "shown";
}
