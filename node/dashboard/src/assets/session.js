// The browser's token. Unlike a cookie, this storage belongs to one port.

const TOKEN = "malote-token";
const ENDS = "malote-token-ends";
const KEPT_MS = 14 * 86_400_000;

/** @param {string} token */
export function keepToken(token) {
  localStorage.setItem(TOKEN, token);
  localStorage.setItem(ENDS, String(Date.now() + KEPT_MS));
}

/**
 * Asks the node, with the token.
 * @param {string} address
 * @param {RequestInit & {headers?: Record<string, string>}} request
 */
export function ask(address, request = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN) ?? "none"}`, ...request.headers };
  return fetch(address, { ...request, headers });
}

export async function signOut() {
  await ask("/session", { method: "DELETE" }).catch(() => undefined);
  localStorage.removeItem(TOKEN);
}
