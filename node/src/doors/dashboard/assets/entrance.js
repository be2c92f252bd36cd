// The sign-in page, which has this inside it.

/** A link from another site comes with no cookie, so the page is asked for once more from here. */
const RETRIED = "malote-retried";
const fault = document.querySelector(".fault");

/**
 * @param {string} url
 * @param {RequestInit} request
 */
async function enter(url, request) {
  try {
    const response = await fetch(url, { method: "POST", ...request });
    if (response.ok) return location.pathname === "/enter" ? location.assign("/") : location.reload();
    fault?.replaceChildren((await response.json()).error.message);
  } catch {
    fault?.replaceChildren(document.querySelector("main")?.dataset.gone ?? "");
  }
}

for (const form of document.forms) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const given = Object.fromEntries(new FormData(form));
    const token = encodeURIComponent(String(given.token).trim());
    void (form.id === "token"
      ? enter("/session", { headers: { Authorization: `Bearer ${token}` } })
      : enter("/api/auth/login", { headers: { "Content-Type": "application/json" }, body: JSON.stringify(given) }));
  });
}

if (document.querySelector("[data-from-elsewhere]") && sessionStorage.getItem(RETRIED) !== location.href) {
  sessionStorage.setItem(RETRIED, location.href);
  location.replace(location.href.split("#")[0]);
}

export {};
