// The page follows the node, and never at the cost of what is being typed.

import type { Page } from "@playwright/test";

import { button, content, dialog, expect, expectAccessible, fact, field, fill, GONE, row, submit, test } from "./fixtures.js";

function setHidden(page: Page, value: boolean): Promise<void> {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);
}

test("a change on a paired node appears with no reload, and disturbs no typing", async ({ page, shop: { laptop, vps } }) => {
  let loads = 0;
  page.on("load", () => loads++);
  await button(row(page, "delivery fee"), "Reply").click();
  await page.keyboard.type("Only when ll of it");
  for (let left = 0; left < 8; left++) await page.keyboard.press("ArrowLeft");

  // One row comes before the one that is typed in, and that one is settled elsewhere.
  vps.call("send_message", { to: "operator", kind: "question", body: "Which carrier?" }, "gemini");
  vps.call("resolve_message_attention", { messageId: vps.find("message", "delivery fee").message.id, note: "By phone." });
  await expect(row(page, "Which carrier?")).toBeAttached();
  await expect(content(page).locator(".events")).toContainText("resolved message");
  await page.keyboard.type("a");
  await expect(field(page, "Your answer")).toHaveValue("Only when all of it");
  await page.keyboard.press("Control+Enter");
  await expect(row(page, "delivery fee")).toHaveCount(0);
  expect(laptop.call("get_inbox", {}, "codex")).toMatchObject([{ message: { body: "Only when all of it" } }]);

  laptop.run("sync", "--pause");
  laptop.call("claim_task", { taskId: laptop.find("task", "Speed up").id }, "claude-code");
  await expect(page.locator(".workers li", { hasText: "Speed up" })).toContainText("Provisionalno word from vps");
  laptop.run("sync", "--resume");
  await expect(page.locator(".workers li", { hasText: "Speed up" })).toContainText("Confirmed");
  expect(loads).toBe(0);
});

test("a form in the page keeps its text and its focus through an update", async ({ page, bare }) => {
  await page.goto(`${bare.origin}/search?q=kettle`);
  await page.getByLabel("Search every project").fill("half a wo");
  bare.laptop.call("create_task", { title: "Descale the kettle" });
  await expect(row(page, "Descale the kettle")).toBeVisible();
  await page.keyboard.type("rd");
  await expect(page.getByLabel("Search every project")).toHaveValue("half a word");
});

test("a form that fails keeps what was typed, and says why", async ({ page, bare }) => {
  const long = "x".repeat(301);
  await button(page, "New task").click();
  await fill(page, { Title: long, Description: "A long thought." });
  await submit(page);
  await expect(dialog(page).getByRole("alert")).toContainText("Title has 301 characters, and the limit is 300");
  await expect(field(page, "Title")).toBeFocused();
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  bare.laptop.call("create_task", { title: "Another" });
  await expect(content(page)).toContainText("Another");
  await button(page, "New task").click();
  await expect(field(page, "Title")).toHaveValue(long);
  await expect(field(page, "Description")).toHaveValue("A long thought.");
  await button(dialog(page), "Cancel").click();
  await button(page, "New task").click();
  await expect(field(page, "Title")).toHaveValue("");
});

test("an edit over someone else's change shows both, and merges what does not clash", async ({ page, bare: { laptop, project } }) => {
  const taskId = laptop.call("create_task", { title: "Old title", description: "Old words" }).id;
  const stored = () => laptop.call("get_task", { taskId });
  await page.goto(`${project}/tasks/${taskId}`);
  await button(page, "Edit").click();
  await fill(page, { Title: "My title", Description: "My words" });
  laptop.call("update_task_contract", { taskId, title: "Their title", description: "Their words", priority: "low" }, "codex");
  await expect(fact(page, "Priority")).toHaveText("Low");
  await submit(page);
  await expect(dialog(page).locator(".rival pre")).toHaveText(["Their title", "My title", "Their words", "My words"]);
  await expectAccessible(page);
  expect(stored().title).toBe("Their title");
  await button(dialog(page), "Use theirs").first().click();
  await submit(page);
  await expect(dialog(page)).toHaveCount(0);
  expect(stored()).toMatchObject({ title: "Their title", description: "My words", priority: "low" });

  await expect(content(page)).toContainText("My words");
  await button(page, "Edit").click();
  await fill(page, { Title: "Final" });
  laptop.call("update_task_contract", { taskId, acceptanceCriteria: [{ description: "Theirs", completed: true }] }, "codex");
  await submit(page);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Final");
  expect(stored()).toMatchObject({ description: "My words", acceptanceCriteria: [{ description: "Theirs", completed: true }] });
});

test("so does an edit of a document, the charter, or the project's name", async ({ page, bare: { laptop, project } }) => {
  const itemId = laptop.call("create_content", { title: "Rules", body: "One" }).item.id;
  laptop.call("set_charter", { body: "One" });
  for (const [view, label, operation, read] of [
    [`library/${itemId}`, "Text", "revise_content", () => laptop.call("get_content", { itemId }).revision.body],
    ["charter", "Objective", "set_charter", () => laptop.call("get_charter").body],
  ] as const) {
    await page.goto(`${project}/${view}`);
    await button(page, "Edit").click();
    await fill(page, { [label]: "Mine" });
    laptop.call(operation, { itemId, body: "Theirs" });
    await submit(page);
    await expect(dialog(page).locator(".rival pre")).toHaveText(["Theirs", "Mine"]);
    await submit(page);
    await expect(content(page).locator(".prose").first()).toHaveText("Mine");
    expect(read()).toBe("Mine");
  }
  await page.goto(`${project}/settings`);
  await button(page, "Rename").click();
  await fill(page, { Name: "Mine" });
  laptop.call("update_project", { name: "Theirs" });
  await submit(page);
  await expect(dialog(page).locator(".rival pre")).toHaveText(["Theirs", "Mine"]);
  await submit(page);
  await expect(fact(page, "Name")).toHaveText("Mine");
});

test("a banner says that the node is gone, and clears when it is back", async ({ page, bare, tolerated }) => {
  tolerated.push(GONE);
  await button(page, "New task").click();
  await fill(page, { Title: "Typed meanwhile" });
  bare.laptop.run("node", "stop");
  await expect(page.locator("#gone")).toBeVisible();
  await submit(page);
  await expect(dialog(page).getByRole("alert")).toContainText("The node did not answer");
  bare.laptop.call("create_task", { title: "Made while it was away" });
  await expect(page.locator("#gone")).toBeHidden();
  await expect(content(page)).toContainText("Made while it was away");
  await submit(page);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Typed meanwhile");
});

test("a visible tab keeps calling the node, which keeps it awake; a hidden one does not", async ({ page, bare }) => {
  const calls = (): number => {
    const all: { name: string; labels: { door?: string }; value: number }[] = bare.laptop.call("get_gauges");
    return all.find((it) => it.name === "malote_calls_total" && it.labels.door === "dashboard")?.value ?? 0;
  };
  const refreshed = () => page.waitForEvent("requestfinished", (request) => "x-malote-refresh" in request.headers());
  await page.clock.install();
  await Promise.all([refreshed(), page.reload()]);
  const before = calls();
  await expect(async () => {
    await page.clock.fastForward("01:00");
    expect(calls()).toBeGreaterThan(before);
  }).toPass();

  await setHidden(page, true);
  await page.waitForTimeout(1000);
  const asleep = calls();
  bare.laptop.call("create_task", { title: "While hidden" });
  await page.clock.fastForward("31:00");
  await page.waitForTimeout(1000);
  expect(calls()).toBe(asleep);
  await setHidden(page, false);
  await expect(content(page)).toContainText("While hidden");
});

test("nothing moves for one who asks for less motion", async ({ page, bare }) => {
  bare.laptop.call("claim_task", { taskId: bare.laptop.call("create_task", { title: "Held" }).id }, "codex");
  await expect(page.locator(".live")).toHaveCSS("animation-name", "none");
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await expect(page.locator(".live")).toHaveCSS("animation-name", "breathe");
});
