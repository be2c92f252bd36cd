// Sends forms. One that fails is left as it was typed, with the reason.

import { find, on, toast, words } from "./dom.js";
import { refresh } from "./live.js";
import { baseOf, differ, forgetRivals, reconcile, valuesOf } from "./rivals.js";
import { ask } from "./session.js";

/**
 * @typedef {object} Outcome
 * @property {{code: string, message: string, hint?: string}} [error]
 * @property {string | null} [id] Of the record that it made.
 * @property {string | null} [shown] Markup of the node's.
 * @property {string[]} [notices]
 */

/** Notices wait here while the next page loads. */
const CARRIED = "malote-notices";
const MOST_MERGES = 3;
const PAGE_KEY = crypto.getRandomValues(new Uint32Array(4)).join("-");
/** A form that is sent again after no answer has the same key, and so writes once. @type {WeakMap<HTMLFormElement, string>} */
const unanswered = new WeakMap();
let keys = 0;

/**
 * @param {string} url
 * @param {BodyInit} body
 * @param {Record<string, string>} headers
 * @returns {Promise<Outcome>}
 */
async function post(url, body, headers) {
  try {
    const response = await ask(url, { method: "POST", body, headers });
    return await response.json();
  } catch {
    return { error: { code: "unreachable", message: words("unreachable") } };
  }
}

/**
 * @param {string} url
 * @param {Record<string, string[]>} values
 * @param {string} key
 */
export function act(url, values, key = `${PAGE_KEY}-${++keys}`) {
  return post(url, JSON.stringify(values), { "Content-Type": "application/json", "Idempotency-Key": key });
}

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<Outcome>}
 */
async function send(form) {
  const [url, values, picker] = [form.getAttribute("action") ?? "", valuesOf(form), form.querySelector("[type=file]")];
  const file = picker instanceof HTMLInputElement ? picker.files?.[0] : undefined;
  if (file) {
    if (file.size > Number(picker?.getAttribute("data-largest"))) {
      return { error: { code: "body_too_large", message: words("oversized") } };
    }
    const query = new URLSearchParams(Object.entries(values).map(([name, all]) => [name, all.at(-1) ?? ""]));
    query.set("name", file.name);
    return post(`${url}?${query}`, file, {});
  }
  // What was not touched is not sent, so that it stays exactly as it is.
  const base = baseOf(form);
  const isWanted = (/** @type {[string, string[]]} */ [name, all]) =>
    !("changes" in form.dataset) || differ(base[name], all) || form.querySelector(`:scope > [name="${name}"], [name="${name}"]:required`);
  const key = unanswered.get(form) ?? `${PAGE_KEY}-${++keys}`;
  const outcome = await act(url, Object.fromEntries(Object.entries(values).filter(isWanted)), key);
  if (outcome.error?.code === "unreachable") unanswered.set(form, key);
  else unanswered.delete(form);
  return outcome;
}

/**
 * Forgets what was typed, and lets the page be current there again.
 * @param {HTMLFormElement} form
 */
function release(form) {
  if (!form.querySelector("[data-submits]")) HTMLFormElement.prototype.reset.call(form);
  delete form.dataset.dirty;
  forgetRivals(form);
  form.querySelector(".fault")?.replaceChildren();
  form.closest("dialog")?.close();
}

/**
 * @param {HTMLFormElement} form
 * @param {NonNullable<Outcome["error"]>} error
 */
function explain(form, { message, hint = "" }) {
  const place = form.querySelector(".fault");
  const sentence = message.charAt(0).toUpperCase() + message.slice(1);
  if (!place) {
    toast(sentence, "bad");
    release(form);
    return refresh();
  }
  const [cause, advice] = [document.createElement("p"), document.createElement("small")];
  [cause.textContent, advice.textContent] = [sentence, hint.replaceAll("`", "")];
  place.replaceChildren(cause, advice);
  // A message begins with the name of its field.
  const field = form.querySelector(`.field [name="${CSS.escape(message.split(/[ [.]/)[0])}"]:not([type=hidden])`);
  if (field instanceof HTMLElement) field.focus();
  return undefined;
}

/**
 * @param {HTMLFormElement} form
 * @param {Outcome} outcome
 */
async function succeed(form, { id, shown, notices = [] }) {
  const { go, say } = form.dataset;
  release(form);
  if (go) {
    sessionStorage.setItem(CARRIED, JSON.stringify(notices));
    return location.assign(go.replace("{id}", id ?? ""));
  }
  if (say) toast(say);
  for (const notice of notices) toast(notice, "warn");
  if (shown) {
    const dialog = find("#outcome", HTMLDialogElement);
    find(".content", HTMLElement, dialog).innerHTML = shown;
    dialog.showModal();
  }
  await refresh();
  // What was done may have left the page, and taken the focus with it.
  if (document.activeElement === document.body) find("#content", HTMLElement).focus({ preventScroll: true });
}

/** @param {HTMLFormElement} form */
async function submit(form) {
  form.dataset.dirty = "";
  form.ariaBusy = "true";
  form.querySelector(".fault")?.replaceChildren();
  let isLeaving = false;
  try {
    if ("looks" in form.dataset && (await reconcile(form)) === "shown") return;
    for (let merges = 0; ; merges++) {
      const outcome = await send(form);
      isLeaving = !outcome.error && "go" in form.dataset;
      if (!outcome.error) return await succeed(form, outcome);
      const isRivalled = outcome.error.code === "version_conflict" && form.querySelector("[data-version]");
      const settled = isRivalled && merges < MOST_MERGES ? await reconcile(form) : "lost";
      if (settled === "lost") return await explain(form, outcome.error);
      if (settled === "shown") return;
    }
  } finally {
    if (!isLeaving) form.ariaBusy = null;
  }
}

/**
 * A tick on "all" and ticks on single projects clear each other.
 * @param {HTMLInputElement} box
 */
function keepAllAlone(box) {
  for (const other of box.closest(".ticks")?.querySelectorAll("input") ?? []) {
    if (box.checked && (box.value === "*") !== (other.value === "*")) other.checked = false;
  }
}

export function handleForms() {
  on("change", "[name=only]", HTMLInputElement, keepAllAlone);
  on("input", "#app form", HTMLFormElement, (form) => (form.dataset.dirty = ""));
  on("submit", "form[method=post]", HTMLFormElement, (form, event) => {
    event.preventDefault();
    if (!form.ariaBusy) void submit(form);
  });
  on("click", "[aria-busy] [data-submits]", HTMLInputElement, (_, event) => event.preventDefault());
  on("change", "[data-submits]", HTMLInputElement, (box) => box.form?.requestSubmit());
  on("keydown", "textarea", HTMLTextAreaElement, (text, event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) text.form?.requestSubmit();
  });
  // Escape only closes, and keeps the draft.
  on("click", "[data-cancels]", HTMLButtonElement, ({ form }) => form && release(form));
  // The back button may bring the page back as it was left.
  addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => (form.ariaBusy = null)));
  // A secret is not left in the page.
  find("#outcome", HTMLElement).addEventListener("close", () => find("#outcome .content", HTMLElement).replaceChildren());
  for (const notice of JSON.parse(sessionStorage.getItem(CARRIED) ?? "[]")) toast(notice, "warn");
  sessionStorage.removeItem(CARRIED);
}
