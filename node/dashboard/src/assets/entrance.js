// The sign-in page.

import { ask, keepToken } from "./session.js";

const fault = document.querySelector(".fault");

/** @param {HTMLFormElement} form */
async function enter(form) {
  const given = Object.fromEntries(new FormData(form));
  const typed = encodeURIComponent(String(given.token).trim());
  try {
    const response = await (form.id === "token"
      ? ask("/api/auth/me", { headers: { Authorization: `Bearer ${typed}` } })
      : ask("/api/auth/login", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(given) }));
    const answer = await response.json();
    if (!response.ok) return fault?.replaceChildren(answer.error.message);
    keepToken(answer.token ?? typed);
    return location.pathname === "/enter" ? location.assign("/") : location.reload();
  } catch {
    return fault?.replaceChildren(document.querySelector("main")?.dataset.gone ?? "");
  }
}

for (const form of document.forms) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void enter(form);
  });
}
