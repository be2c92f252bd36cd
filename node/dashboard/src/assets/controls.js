// The small controls: dialogs, copying, preferences, signing out, and links that stay on the page.

import { find, on, toast, words } from "./dom.js";
import { refresh, refreshSoon } from "./live.js";
import { signOut } from "./session.js";

const YEAR_SECONDS = 365 * 86_400;

/** @param {HTMLElement} button */
async function copy(button) {
  const source = find("[data-copied]", HTMLElement, button.closest("[data-copyable]") ?? button);
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    toast(words("copied"));
  } catch {
    // Plain HTTP to another machine has no clipboard.
    source.hidden = false;
    getSelection()?.selectAllChildren(source);
    toast(words("selected"), "warn");
  }
}

/** @param {HTMLSelectElement} choice */
function prefer(choice) {
  document.cookie = `${choice.dataset.cookie}=${choice.value}; path=/; max-age=${YEAR_SECONDS}; samesite=strict`;
  location.reload();
}

export function handleControls() {
  on("click", "[data-opens]", HTMLElement, (button) => find("dialog", HTMLDialogElement, button.parentElement ?? button).showModal());
  on("click", "[data-closes]", HTMLElement, (button) => button.closest("dialog")?.close());
  // What is under a dialog may have waited for it.
  document.addEventListener("close", refreshSoon, true);
  on("click", "[data-copy]", HTMLElement, copy);
  on("change", "[data-cookie]", HTMLSelectElement, prefer);
  on("click", "[data-leave]", HTMLElement, async () => {
    await signOut();
    location.assign("/");
  });
  on("click", "a[data-stays]", Element, (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.getAttribute("href"));
    void refresh();
  });
}
