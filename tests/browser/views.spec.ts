// Each view shows what it is for, in both languages and themes, to any reader and on any screen.

import { readFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import { crawl } from "./crawl.js";
import { button, clipboard, content, dialog, expect, expectAccessible, expectNoOverflow, open, row, signIn, test } from "./fixtures.js";

/** What the first address of each view shows, in the demo's project. */
const SHOWN: Record<string, string | RegExp> = {
  "/": /Coffee shop.*Cut off.*codex.*1 of 9 tasks done/s,
  "/trash": /Old storefront.*in 30 days/s,
  "/search q": /Refund part of an order/,
  "/node/devices": /vps.*Connected.*Direct.*it has all that is here/s,
  "/node/connect": /Claude Code.*last heard.*malote setup opencode.*malote serve/s,
  "/node/transfer": /Coffee shop.*Archive.*Markdown/s,
  "/node/backups": /\.tar.*Passed/s,
  "/node/metrics": /Devices connected1 \/ 1.*dashboard.*Coffee shop/s,
  "/node/tokens": /cloud-agent.*Coffee shop.*This browser/s,
  "/node/members": "No members yet",
  "/node/audit": /auth\.signed_in.*device\.paired/s,
  "/node/audit show=calls": "open_dashboard",
  P: /Where we stopped.*Look the id up before settling.*Needs you8.*Working now2.*5\d:\d\d left.*Confirmed/s,
  "P/inbox": /delivery fee.*Settlements now come by webhook/s,
  "P/inbox show=unread": "delivery fee",
  "P/inbox show=handoffs": /public address.*Taken up/s,
  "P/inbox/ID": /Question from codex.*delivery fee/s,
  "P/inbox/handoffs/ID": /public address.*Ignore events that were seen before/s,
  "P/conflicts": /first of each month.*day that they signed up/s,
  "P/tasks": /In progress2.*In review1.*To do5.*Waits for another.*Done1/s,
  "P/tasks/ID": /How refunds work.*refund\.py.*Checkpoints1.*Send an idempotency key.*refund-states\.svg/s,
  "P/tasks/ID tab=work": /Add partial refunds.*Tell the customer.*paid twice.*Retry payments with a key.*\+def refund/s,
  "P/tasks/ID tab=brief": /# Brief: "Coffee shop".*Refund part of an order/s,
  "P/checkpoints": /Revision 5.*Revision 1/s,
  "P/checkpoints/ID": /entry is negative.*pytest tests\/ledger/s,
  "P/evidence/ID": /14 passed.*Reported as passed.*only the agent's word/s,
  "P/board": /Ideas2.*Pending3.*Partial refunds.*2\/3.*Done2/s,
  "P/board/ID": /One bag of three.*Created → In progress/s,
  "P/backlog": /Ready.*Take Pix payments.*Idea.*roast date/s,
  "P/backlog/ID": "abandoned carts",
  "P/blockers": /mail domain.*Open/s,
  "P/blockers/ID": /DNS record.*Timeline.*Send receipts by email/s,
  "P/lines": /Ignore replayed.*Working.*Add partial refunds.*Cut off/s,
  "P/lines/ID": /Trail.*Uncommitted work3/s,
  "P/workflow": /dev.*Build and tests.*Failed.*qa.*To do.*paid twice/s,
  "P/charter": /Card numbers never touch.*Revision 1.*Pending/s,
  "P/charter/approvals/ID": /-Checkout, payments, refunds and receipts.*\+Checkout.*subscriptions/s,
  "P/decisions": /Keep webhook events.*Proposed.*Poll the gateway.*Superseded/s,
  "P/decisions/ID": /for disputes.*Timeline.*Proposed/s,
  "P/library": /Releasing.*How refunds work.*revision 2/s,
  "P/library/ID": /A refund is a ledger entry first.*Supports.*Refunds go through the ledger/s,
  "P/library/ID revision": /Revision/,
  "P/library/ID against revision": /-- The customer is told at once.*\+- Each carries the key/s,
  "P/files": /webhook\.log.*refund-states\.svg/s,
  "P/files/ID": "SHA-256",
  "P/memory": /raw bytes.*idempotency keys after 24 hours/s,
  "P/memory kind=errors": /mail sandbox.*Open.*charged twice.*Resolved/s,
  "P/memory kind=sessions": "Tracing the lost cent",
  "P/memory kind=lessons": "payment tests twice",
  "P/memory/ID": "The page rounds the order",
  "P/memory/sessions/ID": "41.41 on the page",
  "P/timeline": /claude-code.*laptop.*gemini.*vps.*Cut off/s,
  "P/changes": /Decisions1.*Keep webhook events/s,
  "P/graph": /Records18Relations8Conflicts among decisions0Stale documents1.*Rests on a superseded decision/s,
  "P/graph node": /Risk of a change.*Impact/s,
  "P/settings": /Coffee shop.*Members.*Export.*Delete/s,
};

async function ground(page: Page): Promise<string> {
  return page.locator("main").evaluate((main) => getComputedStyle(main).backgroundColor);
}

test("every view shows its records, and has no serious finding", async ({ page, shop }) => {
  const task = `${shop.project}/tasks/${shop.laptop.find("task", "Refund part").id}`;
  const starts = [task, `${task}?tab=work`, `${task}?tab=brief`, shop.project, `${shop.origin}/search?q=refund`];
  const views = await crawl(page, starts, async (view) => {
    if (view in SHOWN) await expect.soft(content(page), view).toContainText(SHOWN[view], { timeout: 5000 });
    await expectAccessible(page);
    await expectNoOverflow(page);
  });
  expect(views).toEqual(expect.arrayContaining(Object.keys(SHOWN)));
});

test("in Portuguese and the light theme too, and on a phone", async ({ page, shop }) => {
  expect(await ground(page)).toBe("rgb(17, 18, 22)");
  for (const [name, label] of [["Theme", "As the system"], ["Language", "Português (Brasil)"]]) {
    await page.getByRole("button", { name: "Preferences" }).click();
    await Promise.all([page.waitForEvent("load"), page.getByRole("combobox", { name }).selectOption({ label })]);
  }
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await ground(page)).toBe("rgb(17, 18, 22)");
  await page.emulateMedia({ colorScheme: "light" });
  expect(await ground(page)).toBe("rgb(255, 255, 255)");
  await expect(content(page)).toContainText(/Onde paramos.*Precisa de você.*arquivos mudaram desde então.*Trabalhando agora.*(agora mesmo|há \d)/s);
  await expect(content(page)).toContainText(/decisão proposta.*aprovação pedida.*pergunta para operator/s);
  await crawl(page, [shop.project], async () => {
    await expect(page.locator("html")).toHaveAttribute("lang", "pt-BR");
    await expectAccessible(page);
    await page.setViewportSize({ width: 390, height: 800 });
    await expectNoOverflow(page);
    await page.setViewportSize({ width: 1440, height: 900 });
  });
});

test("MALOTE_LANG decides the language, over the browser's", async ({ page, bare }) => {
  await page.goto(JSON.parse(bare.laptop.text(["--json", "dashboard", "--no-open"], "", { MALOTE_LANG: "pt-BR" })).url);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Visão geral");
});

test("an empty view says what to do next", async ({ page, world }) => {
  const laptop = world.device("laptop");
  await signIn(page, laptop);
  await expect(content(page)).toContainText(/No project yet.*malote init/s);
  laptop.run("init");
  await page.getByRole("link", { name: "shop" }).click();
  const full = ["/", "/node/connect", "/node/transfer", "/node/metrics", "/node/audit", "/node/audit show=calls"];
  await crawl(page, [page.url()], async (view) => {
    if (!full.includes(view)) await expect.soft(content(page).locator(".empty p, .none").first(), view).toContainText(/\w{3}.*\./, { timeout: 1000 });
  });
});

test("a report never looks like a verified pass, and a pass goes stale with the code", async ({ page, shop }) => {
  const task = shop.laptop.find("task", "Refund part").id;
  const report = shop.laptop.find("evidence", "pytest").id;
  const sha256 = shop.laptop.call("attach_file", { path: "refund.py" }).sha256;
  shop.laptop.call("register_evidence_artifacts", { evidenceId: report, artifacts: [{ path: "refund.py", sha256 }] });
  shop.laptop.call("cross_check_evidence", { evidenceId: report, note: "Ran it too." }, "codex");
  await page.goto(`${shop.project}/tasks/${task}`);
  const [reported, verified] = [row(page, "pytest tests/ledger"), row(page, "grep -q Ledger")];
  await expect(reported).toContainText(/cross-checked, tied to files · its files are unchanged.*Reported as passed/s);
  await expect(reported.locator(".good")).toHaveCount(0);
  await expect(verified.locator(".chip.good")).toHaveText("Verified pass");
  await expect(row(page, "sh test_refund.sh")).toContainText("Seen to fail");
  shop.laptop.git("stash", "--include-untracked");
  await page.reload();
  await expect(verified).toContainText(/files have changed since.*Passed on older code/s);
  await expect(verified.locator(".good")).toHaveCount(0);
});

test("the brief and the changes are copied exactly", async ({ page, shop }) => {
  const task = shop.laptop.find("task", "Refund part").id;
  await page.goto(`${shop.project}/tasks/${task}?tab=brief`);
  await page.getByRole("combobox", { name: "As this agent" }).selectOption("gemini-cli-mcp-client");
  await button(page, "Show").click();
  await page.waitForURL(/reader=gemini/);
  await button(page, "Copy the brief").click();
  await expect(page.locator("#toasts")).toContainText("Copied");
  const timeless = (text: string): string => text.replace(/just now|\d+ (s|min)( ago)?/g, "").trim();
  expect(timeless(await clipboard(page))).toBe(timeless(shop.laptop.text(["--agent", "gemini-cli-mcp-client", "resume", task])));

  await page.getByRole("link", { name: "Changes" }).click();
  await page.getByLabel("After revision").fill("4");
  await page.getByLabel("Up to revision").fill("3");
  await button(page, "Compare").click();
  await expect(page.getByRole("alert")).toContainText("is 4, which is after revision 3");
  await expect(page.getByLabel("Up to revision")).toHaveValue("3");
  await page.getByLabel("After revision").fill("1");
  await button(page, "Compare").click();
  await expect(row(page, "Round taxes").last()).toContainText("Sent to review");
  await button(page, "Copy as Markdown").click();
  await expect.poll(() => clipboard(page)).toBe(shop.laptop.call("get_changelog", { fromRevision: 1, toRevision: 3 }).markdown);
});

test("the timeline draws handoffs between lanes, and the graph what a change reaches", async ({ page, shop }) => {
  await page.goto(`${shop.project}/timeline`);
  await expect(page.locator(".lanes li")).toContainText(["claude-codelaptop", "operatorlaptop", "codexvps", "geminivps"]);
  await expect(row(page, "took up handoff")).toContainText(/codexvps.*Fromclaude-codelaptop/s);
  await expect(page.locator(".track .handoff").last()).toHaveAttribute("d", /^M\d+ 50Q\d+ 50 \d+ 250$/);
  await page.getByRole("link", { name: "Next page" }).click();
  await expect(content(page)).toContainText("Retry failed payments");

  await page.getByRole("link", { name: "Graph" }).click();
  await expect(page.locator(".graph .heading")).toHaveText(["Decisions", "Documents", "Tasks", "Blockers"]);
  await page.getByRole("link", { name: /^Refund part of an order, Task/ }).click();
  await expect(page.locator(".inspector")).toContainText(/Refund part of an order.*Medium/s);
  await expect(page.locator(".node.reached")).toHaveCount(2);
  await expect(page.locator(".node.reached", { hasText: /Show refunds|Reconcile the ledger/ })).toHaveCount(2);
  // The task in progress only shares a dependent with it.
  await expect(page.locator(".node.critical")).toHaveCount(0);
  await page.reload();
  await expect(page.locator(".node.chosen")).toContainText("Refund part");
  await page.goBack();
  await expect(page.locator(".node.chosen")).toHaveCount(0);
});

test("a long project is paged, and its graph fills in after it shows", async ({ page, bare }) => {
  for (let n = 1; n <= 55; n++) bare.laptop.call("create_task", { title: `Task ${n}.` });
  for (let n = 1; n <= 26; n++) bare.laptop.call("create_board_card", { title: `Card ${n}.` });
  await page.getByRole("link", { name: "Tasks" }).click();
  await page.getByRole("link", { name: "Show all" }).click();
  await expect(row(page, "Task")).toHaveCount(50);
  await page.getByRole("link", { name: "Next page" }).click();
  await expect(row(page, "Task")).toContainText(["Task 5.", "Task 4.", "Task 3.", "Task 2.", "Task 1."]);
  await page.getByRole("link", { name: "Board" }).click();
  await page.getByRole("link", { name: "Show all" }).click();
  await expect(page.locator(".card")).toHaveCount(26);
  expect(await (await open(page, `${bare.project}/graph`)).text()).toContain("<dt>Records</dt><dd class=\"\">…</dd>");
  await expect(page.locator(".figures")).toContainText("Records55");
  await expect(page.locator(".node")).toHaveCount(25);
});

test("Ctrl+K finds a record in any project, or a view", async ({ page, shop }) => {
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("option", { name: "Board" })).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.type("green coffee inv");
  await expect(page.getByRole("option").first()).toContainText("Task · Roastery stock");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Import the green coffee invoices");
  await page.waitForLoadState();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("devices");
  await page.keyboard.press("Enter");
  await page.waitForURL(`${shop.origin}/node/devices`);
  await page.getByRole("link", { name: "Search" }).click();
  await page.keyboard.type("ledger");
  await expect(page.getByRole("option").last()).toContainText("All results");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(row(page, "Refunds go through the ledger").first()).toContainText("Decision");
});

test("a project is exported in each format, and its archive imported", async ({ page, shop }) => {
  await page.goto(`${shop.origin}/node/transfer`);
  const download = async (name: string): Promise<string> => {
    const [file] = await Promise.all([page.waitForEvent("download"), row(page, "Coffee shop").getByRole("link", { name }).click()]);
    return file.path();
  };
  expect(readFileSync(await download("Markdown"), "utf8")).toContain("Refund part of an order");
  expect(JSON.parse(readFileSync(await download("Axon Works bundle"), "utf8")).version).toBe(3);
  const archive = { name: "shop.zip", mimeType: "application/zip", buffer: readFileSync(await download("Archive")) };

  await page.getByLabel("File").setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("hello") });
  await button(page, "Import").click();
  await expect(page.getByRole("alert")).toContainText(/^Notes\.txt/i);
  await page.getByLabel("File").setInputFiles(archive);
  await page.getByLabel("Only show").check();
  await button(page, "Import").click();
  await expect(dialog(page)).toContainText("Nothing was written");
  await button(page, "Close").click();
  await expect(row(page, "Coffee shop")).toHaveCount(1);
  await page.getByLabel("File").setInputFiles(archive);
  await button(page, "Import").click();
  await dialog(page).getByRole("link", { name: "Coffee shop" }).click();
  await expect(content(page)).toContainText("Look the id up before settling");
  expect(page.url()).not.toBe(shop.project);
});

test("an address that leads nowhere says so, inside the frame", async ({ page, bare, tolerated }) => {
  tolerated.push(/status of 40[04]/);
  for (const rest of ["/tasks/ffffffff", "/nowhere", "x"]) {
    expect((await open(page, bare.project + rest)).status()).toBe(404);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Not found");
  }
  await page.goto(`${bare.project}/tasks?status=nonsense`);
  await expect(content(page)).toContainText("status is wrong");
  await expectAccessible(page);
});
