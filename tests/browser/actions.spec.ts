// Each thing that a person can do in a project, done through its page.

import { readFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import type { Json } from "./devices.js";
import { button, clipboard, content, dialog, expect, expectAccessible, fact, fill, perform, row, submit, test } from "./fixtures.js";

const heading = (page: Page) => page.getByRole("heading", { level: 1 });
const go = (page: Page, name: string) => page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();

test("all that needs the person is done in place", async ({ page, shop: { laptop, vps } }) => {
  const blocked = vps.call("create_task", { title: "Ship abroad" }).id;
  vps.call("claim_task", { taskId: blocked }, "codex");
  const taskTransition = { kind: "declare_blocked", reason: "No carrier yet." };
  vps.call("finalize_work", { taskId: blocked, summary: "Asked around.", nextStep: "Pick one.", taskTransition, delivery: { to: "operator", message: "Yours now." } }, "codex");
  vps.call("create_board_card", { title: "Pick a logo", needsOwner: true }, "codex");
  vps.call("propose_approval", { kind: "note", title: "Drop the old table", body: "It is unused.", rationale: "Space." }, "codex");
  vps.call("propose_decision", { title: "Use tabs", body: "They are shorter." }, "codex");
  const settled = async (words: string) => expect(row(page, words)).toHaveCount(0);

  await button(row(page, "Add partial refunds"), "Continue").click();
  await expectAccessible(page);
  await button(dialog(page), "Copy").nth(1).click();
  await expect.poll(() => clipboard(page)).toMatch(/^malote continue codex --from \w{8}$/);
  await page.keyboard.press("Escape");
  vps.git("stash", "--include-untracked");
  vps.run("--agent", "codex", ...(await clipboard(page)).split(" ").slice(1), "--no-open");
  await settled("Add partial refunds");

  await perform(button(row(page, "delivery fee"), "Reply"), { "Your answer": "Only if all of it goes back." });
  await settled("delivery fee");
  await button(row(page, "Yours now."), "Take it up").click();
  await settled("Yours now.");
  await button(row(page, "Change the charter"), "Approve").click();
  await expect(dialog(page).locator(".add")).toContainText("and subscriptions");
  await expectAccessible(page);
  await submit(page);
  await settled("Change the charter");
  await perform(button(row(page, "Drop the old table"), "Reject"), { "Why?": "Reports read it." });
  await button(row(page, "Keep webhook events"), "Accept").click();
  await settled("Keep webhook events");
  await button(row(page, "Use tabs"), "Reject").click();
  await settled("Use tabs");
  await perform(button(row(page, "mail domain"), "Resolve"), { "How, or why?": "The record is added." });
  await button(row(page, "Pick a logo"), "Handled").click();
  await settled("Pick a logo");
  await perform(button(row(page, "Round taxes"), "Approve"), { "What did you check?": "Three bags." });
  await perform(button(row(page, "Ship abroad"), "Unblock"), { "What should the next agent know?": "Use the post." });
  await button(row(page, "Conflict"), "Compare").click();
  await button(dialog(page).locator(".version", { hasText: "first of each month" }), "Keep this one").click();
  await settled("Conflict");
  await button(row(page, "sh test.sh"), "Ask for a new run").click();
  await expect(page.locator("#toasts")).toContainText("will be asked");
  laptop.run("run", "--", "sh", "test.sh");
  await expect(content(page)).toContainText("Needs youNothing.");

  laptop.run("sync");
  expect(vps.call("get_inbox", {}, "codex").map((it: Json) => it.message.body)).toEqual(["Only if all of it goes back.", expect.stringContaining("sh test.sh")]);
  expect(vps.call("get_charter").scope).toContain("subscriptions");
  expect(vps.find("approval", "old table")).toMatchObject({ status: "rejected", decisionNote: "Reports read it." });
  expect([vps.find("decision", "Keep webhook").status, vps.find("task", "Round taxes").status]).toEqual(["accepted", "done"]);
  expect(vps.find("task", "Charge subscriptions").description).toContain("first of each month");
});

test("a conflict is shown side by side, and resolved in one click", async ({ page, shop }) => {
  await go(page, "Conflicts");
  await expect(page.locator(".version mark")).toHaveText(["first of each month,", "day that they signed up,"]);
  const [left, right] = await Promise.all([0, 1].map((at) => page.locator(".version").nth(at).boundingBox()));
  expect(left?.y).toBe(right?.y);
  await button(page, "Keep this one").first().click();
  await expect(content(page)).toContainText("No conflicts");
  expect(shop.laptop.find("task", "Charge subscriptions").description).toContain("first of each month");
});

test("a project is made, renamed, deleted by its exact name, and restored", async ({ page, bare }) => {
  await page.goto(bare.origin);
  await perform(button(page, "New project"), { Name: "Tea", Objective: "Sell tea." });
  await go(page, "Settings");
  await perform(button(page, "Rename"), { Name: "Tea room" });
  await expect(fact(page, "Name")).toHaveText("Tea room");
  await button(page, "Delete the project").click();
  await fill(page, { "Type its exact name": "tea room" });
  await submit(page);
  await expect(dialog(page).getByRole("alert")).toContainText(/confirmation/i);
  await fill(page, { "Type its exact name": "Tea room" });
  await submit(page);
  await page.waitForURL(`${bare.origin}/trash`);
  expect(bare.laptop.call("list_projects")).toHaveLength(1);
  await button(row(page, "Tea room"), "Restore").click();
  await expect(page).toHaveTitle("Overview · Tea room · Malote");
});

test("a task is made, edited, ticked, freed, finished, reopened, sent back and cancelled", async ({ page, bare: { laptop } }) => {
  const first = laptop.call("create_task", { title: "Lay the base" }).id;
  await perform(button(page, "New task"), { Title: "Build it", Description: "With *care*.", "Acceptance criteria": "Fast\nRight", Priority: "High" });
  await expect(content(page).locator("em")).toHaveText("care");
  const task = () => laptop.find("task", "Build it");
  await page.getByRole("checkbox", { name: "Right" }).check();
  await expect(content(page).locator(".tally")).toHaveText("1/2");
  const right = task().acceptanceCriteria[1];
  await button(page, "Edit").click();
  await expectAccessible(page);
  await button(dialog(page), "Cancel").click();
  await perform(button(page, "Edit"), { "Acceptance criteria": "Right\nSmall", Description: "", "Lay the base": true });
  await expect(row(page, "Lay the base")).toBeVisible();
  expect(task()).toMatchObject({ priority: "high", acceptanceCriteria: [right, { description: "Small", completed: false }], dependencyTaskIds: [first] });
  expect([right.completed, task().description]).toEqual([true, undefined]);
  await expect(button(page, "Mark as done")).toHaveCount(0);
  await perform(button(page, "Edit"), { "Lay the base": false });

  laptop.call("claim_task", { taskId: task().id }, "codex");
  await expect(fact(page, "Lease")).toContainText(/1[45]:\d\d leftConfirmed/);
  await expect(fact(page, "Lease")).not.toHaveText(await fact(page, "Lease").innerText());
  await perform(button(page, "End the lease"), { "Why?": "It hangs." });
  await perform(button(page, "Mark as done"), { "What was done?": "Built by hand." });
  await expect(fact(page, "Status")).toHaveText("Done");
  await perform(button(page, "Reopen"), { "What should the next agent know?": "It leaks." });
  laptop.call("claim_task", { taskId: task().id }, "gemini");
  laptop.call("request_review", { taskId: task().id, reason: "Patched." }, "gemini");
  await perform(button(page, "Send back"), { "What should the next agent know?": "Still leaks." });
  await perform(button(page, "Cancel the task"), { "Why?": "We buy one." });
  await expect(content(page).locator(".side .events")).toContainText(/Cancelled We buy one.*Still leaks.*Patched.*It leaks.*Finished Built by hand.*Took over It hangs/s);
});

test("cards move by dragging and by the keyboard, and are edited", async ({ page, bare: { laptop } }) => {
  await go(page, "Board");
  await perform(button(page, "New card"), { Title: "Alpha", Checklist: "One\nTwo", Bug: true, Content: true, Priority: "Urgent" });
  for (const title of ["Beta", "Gamma"]) laptop.call("create_board_card", { title });
  const card = (title: string) => page.locator(".card", { hasText: title });
  const stored = () => laptop.call("get_board").cards.map((it: Json) => `${it.column} ${it.title}`);
  await expect(card("Alpha")).toContainText("UrgentBugContent0/2");
  await card("Gamma").dragTo(card("Alpha"), { targetPosition: { x: 20, y: 3 } });
  await expect.poll(stored).toEqual(["pending Gamma", "pending Alpha", "pending Beta"]);
  await card("Beta").dragTo(page.getByRole("region", { name: "Done" }));
  await expect.poll(stored).toEqual(["pending Gamma", "pending Alpha", "done Beta"]);

  await card("Gamma").focus();
  await page.keyboard.press("Shift+ArrowDown");
  await expect.poll(stored).toEqual(["pending Alpha", "pending Gamma", "done Beta"]);
  for (const key of ["ArrowUp", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowLeft"]) await page.keyboard.press(key);
  await expect.poll(stored).toEqual(["pending Gamma", "unfinished Alpha", "done Beta"]);
  await expect(page.locator("#moved")).toHaveText("Unfinished, 1");
  await expect(card("Alpha")).toBeFocused();

  await page.keyboard.press("Enter");
  await page.waitForURL(/board\/./);
  await page.getByRole("checkbox", { name: "Two" }).check();
  await expect(content(page).locator(".tally")).toHaveText("1/2");
  await perform(button(page, "Edit"), { Checklist: "Two\nThree", Bug: false, Priority: "None" });
  await perform(button(page, "Move"), { Column: "Testing" });
  await expect(fact(page, "Column")).toHaveText("Testing");
  const checklist = [{ text: "Two", done: true }, { text: "Three", done: false }];
  expect(laptop.find("board_card", "Alpha", { status: "testing" })).toMatchObject({ labels: ["content"], priority: null, checklist });
  await perform(button(page, "Delete"));
  await expect(page.locator(".card")).toHaveText(["Gamma", "Beta"]);
});

test("the backlog and the inbox", async ({ page, bare: { laptop } }) => {
  await go(page, "Backlog");
  for (const Title of ["Gift cards", "A quiz"]) await perform(button(page, "New idea"), { Title });
  await button(row(page, "A quiz"), "Archive").click();
  await expect(row(page, "A quiz")).toHaveCount(0);
  await page.getByRole("link", { name: "All", exact: true }).click();
  await perform(button(row(page, "A quiz"), "Delete"));
  await page.getByRole("link", { name: "Gift cards" }).click();
  await perform(button(page, "Edit"), { Stage: "Ready", Description: "For December." });
  await expect(fact(page, "Stage")).toHaveText("Ready");
  await button(page, "Make a task").click();
  await page.getByRole("link", { name: "Its task" }).click();
  await expect(content(page)).toContainText("For December.");
  expect(laptop.call("get_backlog", { includeClosed: true })).toMatchObject([{ stage: "promoted" }]);

  await go(page, "Inbox");
  await perform(button(page, "New message"), { To: "codex", Kind: "Question", Message: "Is it done?" });
  expect(laptop.call("get_inbox", {}, "codex")).toMatchObject([{ message: { from: "operator", kind: "question", body: "Is it done?" } }]);
  laptop.call("send_message", { to: "*", body: "Deploying now." }, "codex");
  await expect(page.getByRole("link", { name: "Inbox 1" })).toBeVisible();
  await button(row(page, "Deploying now."), "Mark as read").click();
  await expect(page.getByRole("link", { name: "Inbox", exact: true })).toBeVisible();
});

test("decisions and blockers keep their timelines, and the charter its revisions", async ({ page, bare: { laptop } }) => {
  const events = content(page).locator(".events .chip");
  await go(page, "Decisions");
  await perform(button(page, "New decision"), { Title: "Use SQLite", "What is decided, and why": "It is enough." });
  await perform(button(page, "Supersede"), { Title: "Use Postgres" });
  await expect(heading(page)).toHaveText("Use Postgres");
  await perform(button(page, "Revoke"), { "Why?": "Too much." });
  await expect(fact(page, "Status")).toHaveText("Revoked");
  await fact(page, "Supersedes").getByRole("link").click();
  await expect(events).toHaveText(["Proposed", "Accepted", "Superseded"]);

  await go(page, "Blockers");
  await perform(button(page, "New blocker"), { Title: "No key", "What is in the way?": "The bank has not sent it." });
  for (const step of ["Mitigate", "Resolve", "Reopen", "Accept the risk"]) await perform(button(page, step), { "How, or why?": `To ${step}.` });
  await expect(events).toHaveText(["Open", "Mitigated", "Resolved", "Open", "Risk accepted"]);

  await go(page, "Charter");
  await perform(button(page, "Write the charter"), { Objective: "Sell coffee.", Risks: "Frost." });
  await perform(button(page, "Edit"), { Risks: "", Scope: "Beans." });
  await expect(content(page)).toContainText("Revision 2");
  await content(page).getByText("What changed").first().click();
  await expect(content(page).locator("details[open] .diff :is(.add, .cut)")).toHaveText(["+Beans.", "-Frost."]);
  expect(laptop.call("get_charter")).toMatchObject({ body: "Sell coffee.", scope: "Beans.", revision: 2 });
});

test("the library, attachments, memory and required evidence", async ({ page, bare: { laptop } }) => {
  await go(page, "Library");
  await perform(button(page, "New document"), { Title: "Rules", Text: "# One\n\nOld line", Kind: "Specification", "Its address": "https://example.com/rules" });
  await expect(fact(page, "Source").getByRole("link")).toHaveAttribute("href", "https://example.com/rules");
  await perform(button(page, "Edit"), { Text: "# One\n\nNew line", Validity: "Needs review" });
  await page.getByRole("link", { name: "what changed" }).click();
  await expect(page.locator(".diff :is(.cut, .add)")).toHaveText(["-Validity: Current", "+Validity: Needs review", "-Old line", "+New line"]);
  await page.getByRole("link", { name: "Revision 1" }).click();
  await expect(content(page)).toContainText(/older revision.*Old line/s);
  await button(page, "Archive").click();
  await button(page, "Restore").click();
  await expect(button(page, "Archive")).toBeVisible();
  const revision = { sourceKind: "human_directive", sourceUrl: "https://example.com/rules", declaredValidity: "needs_review" };
  expect(laptop.call("list_content")).toMatchObject([{ item: { kind: "specification" }, revision }]);

  await go(page, "Attachments");
  // More than any other request may carry.
  const buffer = Buffer.alloc(9 << 20, "log line\n");
  await button(page, "Attach").click();
  await dialog(page).locator("[type=file]").setInputFiles({ name: ".env", mimeType: "text/plain", buffer: Buffer.from("A=1") });
  await submit(page);
  await expect(dialog(page).getByRole("alert")).toContainText("holds credentials");
  await dialog(page).locator("[type=file]").setInputFiles({ name: "relatório 1.log", mimeType: "text/plain", buffer });
  await submit(page);
  await page.getByRole("link", { name: "relatório 1.log" }).click();
  await expect(content(page)).toContainText(/log line.*9\.4 MB/s);
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download" }).click()]);
  expect([file.suggestedFilename(), readFileSync(await file.path()).equals(buffer)]).toEqual(["relatório 1.log", true]);

  await go(page, "Memory");
  await perform(button(page, "New memory"), { "What should later agents know?": "The db is postgres://app:hunter2secret@db/shop", Tags: "db" });
  await expect(page.locator("#toasts")).toContainText("replaced by ***");
  await perform(button(row(page, "***@db/shop"), "Forget"));
  await expect(content(page)).toContainText("Nothing here yet");
  laptop.call("record_error", { title: "No route", error: "EHOSTUNREACH" }, "codex");
  await page.getByRole("link", { name: "Errors" }).click();
  await perform(button(page, "Record the solution"), { Solution: "Start the VPN." });
  await expect(row(page, "No route")).toContainText(/Start the VPN.*Resolved/s);
  await page.getByRole("link", { name: "Lessons" }).click();
  await perform(button(page, "New lesson"), { Lesson: "Measure first." });
  await perform(button(row(page, "Measure first."), "Retire"), { "Why?": "Everyone knows." });
  await expect(content(page)).toContainText("Nothing here yet");

  await go(page, "Workflow");
  await perform(button(page, "Edit"), { "These must have passed on the present code": "make test" });
  await expect(row(page, "make test")).toBeVisible();
  await go(page, "Tasks");
  await perform(button(page, "New task"), { Title: "Gated" });
  await button(page, "Mark as done").click();
  await fill(page, { "What was done?": "All." });
  await submit(page);
  await expect(dialog(page).getByRole("alert")).toContainText("make test");
  expect(laptop.find("task", "Gated")).toMatchObject({ status: "todo", lease: null });
});

test("an approval shows the change at the end of a long paragraph without scrolling", async ({ page, bare: { laptop } }) => {
  const paragraph = "Keep the ledger balanced at the end of each day. ".repeat(200);
  laptop.call("set_charter", { body: `${paragraph}Never deploy without review.` });
  laptop.call("propose_approval", { kind: "charter_change", title: "Tidy the wording", body: `${paragraph}Deploy without review.`, rationale: "Shorter." }, "codex");
  await button(row(page, "Tidy the wording"), "Approve").click();
  await expect(dialog(page).locator("mark")).toHaveText(["Never deploy", "Deploy"]);
  for (const mark of await dialog(page).locator("mark").all()) await expect(mark).toBeInViewport();
  await expectAccessible(page);
  await dialog(page).locator(".add summary").click();
  expect(await dialog(page).locator(".add").innerText()).toContain(paragraph);
});
