// Moves the board's cards: by dragging, or by Shift and an arrow. An arrow alone moves the focus.

import { find, on, toast } from "./dom.js";
import { act } from "./forms.js";
import { hold, refresh } from "./live.js";

/** @type {HTMLElement | undefined} */
let dragged;
/** Moves are sent in the order of the keys. */
let moves = Promise.resolve();
let unsent = 0;

/**
 * @param {Element} column
 * @returns {HTMLElement[]}
 */
function cardsOf(column) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (column.querySelectorAll("a.card"))];
}

/**
 * Shows the move at once, and takes it back if the node refuses.
 * @param {HTMLElement} card
 * @param {HTMLElement} column
 * @param {HTMLElement | undefined} before
 */
function move(card, column, before) {
  const values = {
    projectId: [find(".board", HTMLElement).dataset.project ?? ""],
    cardId: [card.dataset.card ?? ""],
    column: [column.dataset.column ?? ""],
    beforeCardId: [before?.dataset.card ?? ""],
  };
  column.classList.remove("vacant");
  find("ul", HTMLElement, column).insertBefore(card.parentElement ?? card, before?.parentElement ?? null);
  card.focus();
  find("#moved", HTMLElement).textContent = `${column.ariaLabel}, ${cardsOf(column).indexOf(card) + 1}`;
  hold(true);
  unsent++;
  moves = moves.then(async () => {
    const { error } = await act("/do/move_board_card", values);
    if (error) toast(error.message, "bad");
    if (--unsent === 0) {
      hold(dragged !== undefined);
      await refresh();
    }
  });
}

/**
 * The card that one dropped at this height would come before.
 * @param {Element} column
 * @param {number} y
 */
function cardBelow(column, y) {
  return cardsOf(column).find((card) => {
    const { top, height } = card.getBoundingClientRect();
    return card !== dragged && y < top + height / 2;
  });
}

function clearMarks() {
  for (const marked of document.querySelectorAll(".target, .before")) marked.classList.remove("target", "before");
}

/**
 * @param {HTMLElement} card
 * @param {KeyboardEvent} event
 */
function steer(card, event) {
  const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [0, 0];
  if ((!across && !down) || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  const isMove = event.shiftKey && "card" in card.dataset;
  const all = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-column]"))];
  const columns = all.filter((column) => isMove || cardsOf(column).length > 0);
  const own = columns.findIndex((column) => column.contains(card));
  const [column, at] = [columns[own + across], cardsOf(columns[own]).indexOf(card) + down];
  if (!column || at < 0) return;
  const there = cardsOf(column);
  if (!isMove) there[Math.min(at, there.length - 1)].focus();
  else if (across || at < there.length) move(card, column, there.filter((other) => other !== card)[at]);
}

export function handleBoard() {
  on("keydown", "a.card", HTMLElement, steer);
  on("dragstart", "[data-card]", HTMLElement, (card) => {
    dragged = card;
    hold(true);
    card.classList.add("dragged");
  });
  on("dragover", "[data-column]", HTMLElement, (column, event) => {
    if (!dragged) return;
    event.preventDefault();
    clearMarks();
    column.classList.add("target");
    cardBelow(column, event.clientY)?.classList.add("before");
  });
  on("drop", "[data-column]", HTMLElement, (column, event) => {
    event.preventDefault();
    if (dragged) move(dragged, column, cardBelow(column, event.clientY));
  });
  on("dragend", "[data-card]", HTMLElement, (card) => {
    card.classList.remove("dragged");
    clearMarks();
    dragged = undefined;
    hold(unsent > 0);
    if (unsent === 0) void refresh();
  });
}
