// Times in the person's own zone, and leases that count down.

/** When the page's figures were true. */
let since = performance.now();

/** @param {ParentNode} page */
export function localise(page) {
  const language = document.documentElement.lang;
  const whole = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "medium" });
  const short = new Intl.DateTimeFormat(language, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
  for (const time of page.querySelectorAll("time")) time.title = whole.format(new Date(time.dateTime));
  // A busy minute is named once, at its newest tick, which is the one in sight.
  let later = "";
  for (const label of [...page.querySelectorAll("[data-at]")].reverse()) {
    const minute = short.format(new Date(label.getAttribute("data-at") ?? 0));
    label.textContent = minute === later ? "" : minute;
    later = minute;
  }
  since = performance.now();
}

/** @param {() => void} whenOneRunsOut */
export function countDown(whenOneRunsOut) {
  setInterval(() => {
    const passed = Math.floor((performance.now() - since) / 1000);
    for (const lease of document.querySelectorAll("[data-left]")) {
      const left = Number(lease.getAttribute("data-left")) - passed;
      const shown = Math.max(left, 0);
      lease.textContent = `${Math.floor(shown / 60)}:${String(shown % 60).padStart(2, "0")}`;
      if (left === -1) whenOneRunsOut();
    }
  }, 1000);
}
