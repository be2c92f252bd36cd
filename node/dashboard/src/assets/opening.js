// The opening page: asks for this address again, with the token, and writes the answer in its own place.
//
// It is no module, and it waits for each answer, so that it runs while the document is still being
// parsed. The page then loads as if the node had sent it, with its scroll position and its anchor.

{
  // As in session.js, which only a module can import.
  const TOKEN = "malote-token";
  const ENDS = "malote-token-ends";

  /**
   * @param {string} method
   * @param {string} address
   */
  const ask = (method, address) => {
    const request = new XMLHttpRequest();
    request.open(method, address, false);
    request.setRequestHeader("Authorization", `Bearer ${localStorage.getItem(TOKEN) ?? "none"}`);
    request.setRequestHeader("Accept", "text/html");
    request.setRequestHeader("X-Malote-Opening", "1");
    request.send();
    return request;
  };

  const { token, onward } = document.currentScript?.dataset ?? {};
  if (token) {
    // A browser that signs in again gives its old session up.
    if (localStorage.getItem(TOKEN)) ask("DELETE", "/session");
    localStorage.setItem(TOKEN, token);
    localStorage.removeItem(ENDS);
    history.replaceState(null, "", onward);
  } else if (Number(localStorage.getItem(ENDS) ?? Infinity) < Date.now()) {
    localStorage.removeItem(TOKEN);
  }

  const answer = ask("GET", location.href);
  if (answer.getResponseHeader("Content-Type")?.startsWith("text/html")) {
    document.write(answer.responseText);
  } else {
    // A refusal in JSON may quote the address, and must not become markup.
    addEventListener("DOMContentLoaded", () => document.body.append(answer.responseText));
  }
}
