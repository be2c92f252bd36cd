// Keeps a visible page current, and so keeps the node awake. A hidden one asks for nothing.

import { localise } from "./clock.js";
import { find } from "./dom.js";
import { morph } from "./morph.js";
import { ask } from "./session.js";

const RECONNECT_MS = 1500;
/** After a refresh it rests this many times as long, so that a busy project is not slowed. */
const REST = 8;
const LEAST_REST_MS = 200;
const MOST_REST_MS = 10_000;

/** @type {AbortController | undefined} */
let events;
/** @type {number | undefined} */
let timer;
let dueAt = Infinity;
let restsUntil = 0;
/** Each refresh has a number, so that a slow one cannot undo a later. */
let [asked, shown] = [0, 0];
let isHeld = false;

/** @param {"gone" | "signed-out" | ""} which */
function banner(which) {
  for (const id of ["gone", "signed-out"]) find(`#${id}`, HTMLElement).hidden = id !== which;
}

/**
 * This page as the node has it now; none if the node is gone, or will not show it.
 * @returns {Promise<Document | undefined>}
 */
export async function fetchPage() {
  try {
    const headers = { Accept: "text/html", "X-Malote-Refresh": "1" };
    const response = await ask(location.href, { headers });
    const isPage = response.status < 500 && response.headers.get("content-type")?.includes("html");
    const text = await response.text();
    banner(response.status === 401 ? "signed-out" : response.status >= 502 ? "gone" : "");
    if (isPage && response.status !== 401) return new DOMParser().parseFromString(text, "text/html");
  } catch {
    banner("gone");
  }
  return undefined;
}

/** @param {number} delay */
function refreshIn(delay) {
  const at = Math.max(performance.now() + delay, restsUntil);
  if (at < dueAt && !document.hidden) {
    clearTimeout(timer);
    [timer, dueAt] = [setTimeout(refresh, at - performance.now()), at];
  }
}

function scheduleNext() {
  refreshIn(1000 * Number(find("#app", HTMLElement).dataset.refresh));
}

export function refreshSoon() {
  refreshIn(0);
}

export async function refresh() {
  clearTimeout(timer);
  dueAt = Infinity;
  // A form that leads on may be deleting what this page shows.
  if (document.querySelector("form[aria-busy][data-go]")) return refreshIn(RECONNECT_MS);
  const [number, began] = [++asked, performance.now()];
  restsUntil = began + LEAST_REST_MS;
  const page = await fetchPage();
  const rest = Math.min(REST * (performance.now() - began), MOST_REST_MS);
  restsUntil = Math.max(restsUntil, page ? performance.now() + rest : began + RECONNECT_MS);
  if (page && number > shown && !isHeld) {
    const [old, fresh] = [find("#app", HTMLElement), find("#app", HTMLElement, page)];
    // A newer node has other scripts.
    const isTyping = document.querySelector("form[data-dirty]");
    if (old.dataset.version !== fresh.dataset.version) return isTyping ? scheduleNext() : location.reload();
    shown = number;
    localise(page);
    document.title = page.title;
    morph(old, fresh);
  }
  if (number === asked) scheduleNext();
}

/**
 * Nothing moves while the person drags.
 * @param {boolean} on
 */
export function hold(on) {
  isHeld = on;
}

/**
 * Reads the node's events until they end. An `EventSource` could not send the token.
 * @param {AbortSignal} signal
 */
async function follow(signal) {
  const response = await ask("/api/v1/events", { signal });
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const own = find("#palette", HTMLElement).dataset.project;
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (unfinished + part.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines.filter((line) => line.startsWith("data:"))) {
      // The first event names no project, and so catches what changed before it was listening.
      /** @type {string[]} */
      const changed = JSON.parse(line.slice("data:".length)).projectIds ?? [];
      if (!own || changed.length === 0 || changed.includes(own)) refreshSoon();
    }
  }
}

async function listen() {
  events?.abort();
  clearTimeout(timer);
  dueAt = Infinity;
  if (document.hidden) return;
  const { signal } = (events = new AbortController());
  await follow(signal).catch(() => undefined);
  if (signal.aborted) return;
  await fetchPage();
  const isWelcome = find("#signed-out", HTMLElement).hidden;
  setTimeout(() => signal.aborted || listen(), isWelcome ? RECONNECT_MS : 20 * RECONNECT_MS);
}

export function goLive() {
  localise(document);
  document.addEventListener("visibilitychange", listen);
  addEventListener("pagehide", () => events?.abort());
  addEventListener("popstate", refresh);
  // Another tab has signed in, or out.
  addEventListener("storage", listen);
  void listen();
}
