// Ctrl+K: search everywhere, or go to a view.

import { find, on } from "./dom.js";
import { ask } from "./session.js";

const PAUSE_MS = 70;

export function handlePalette() {
  const dialog = find("#palette", HTMLDialogElement);
  const [input, list] = [find("input", HTMLInputElement, dialog), find("#found", HTMLElement)];
  const options = () => [...list.querySelectorAll("a")];
  const chosen = () => options().findIndex((option) => option.ariaSelected === "true");
  /** The words that the list is for. @type {string | undefined} */
  let listed;

  /** @param {number} at */
  function choose(at) {
    options().forEach((option, index) => (option.ariaSelected = String(index === at)));
    options()[at]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options()[at]?.id ?? "");
  }

  async function search() {
    const q = input.value;
    if (q === listed) return;
    const query = new URLSearchParams({ q, project: dialog.dataset.project ?? "" });
    const markup = await ask(`/palette?${query}`).then((response) => (response.ok ? response.text() : ""), () => "");
    if (q === input.value && q !== listed) {
      [list.innerHTML, listed] = [markup, q];
      choose(0);
    }
  }

  /** @param {Event} event */
  function open(event) {
    event.preventDefault();
    if (!dialog.open) dialog.showModal();
    input.select();
    listed = undefined;
    void search();
  }

  on("click", "[data-palette]", HTMLElement, (_, event) => open(event));
  document.addEventListener("keydown", (event) => {
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "k") open(event);
  });
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  let pause = 0;
  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(search, PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      choose((chosen() + step + options().length) % options().length);
    }
  });
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    await search();
    options()[chosen()]?.click();
  });
}
