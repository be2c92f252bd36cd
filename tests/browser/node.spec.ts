// Devices, tokens, members and backups; and what each kind of visitor is offered.

import type { Page } from "@playwright/test";

import { crawl } from "./crawl.js";
import type { Json } from "./devices.js";
import { button, content, dialog, expect, expectAccessible, fill, GONE, perform, row, signIn, submit, test } from "./fixtures.js";

const UNAUTHORIZED = /status of 401/;
const ALL = "All projects, future ones too";

async function actionsOffered(page: Page, start: string): Promise<{ actions: string[]; views: string[] }> {
  const actions = new Set<string>();
  const views = await crawl(page, [start], async () => {
    const offered = page.locator("#app :is(form[method=post], [data-card], [type=checkbox]:enabled:not(dialog *, form *))");
    for (const action of await offered.evaluateAll((all) => all.map((it) => it.getAttribute("action") ?? it.outerHTML))) actions.add(action);
  });
  return { actions: [...actions].sort(), views };
}

test("a device is paired, paused, renamed, limited and revoked", async ({ page, bare, world }) => {
  await page.goto(`${bare.origin}/node/devices`);
  await perform(button(page, "Pair a device"), { [ALL]: true });
  await expect(dialog(page)).toContainText("Keep this recovery code");
  await expectAccessible(page);
  const [command] = await dialog(page).locator("code").allInnerTexts();
  await button(page, "Close").click();
  await expect(page.locator("#outcome")).not.toContainText("malote pair");

  const vps = world.device("vps");
  const there = await page.context().newPage();
  await there.goto(`${(await signIn(there, vps)).origin}/node/devices`);
  await perform(button(there, "Join with a ticket"), { Ticket: command.replace("malote pair ", "") });
  await expect(row(there, "laptop")).toContainText("Connected");
  await there.close();
  await expect(row(page, "vps")).toContainText(/Owner.*ConnectedDirect/s);

  await button(page, "Pause sync").click();
  bare.laptop.call("create_task", { title: "Unsent" });
  await expect(row(page, "vps")).toContainText(/Offline.*entries that it lacks: 1/s);
  await button(page, "Resume sync").click();
  await button(page, "Sync now").click();
  await expect(page.locator("#toasts")).toContainText("Level with every device");
  await expect(row(page, "vps")).toContainText("it has all that is here");

  await perform(button(row(page, "vps"), "Rename"), { Name: "server" });
  await perform(button(row(page, "server"), "Access"), { Role: "Collaborator", shop: true });
  await expect(row(page, "server")).toContainText("Collaborator · projects: 1");
  await button(row(page, "server"), "Access").click();
  await expect(dialog(page).getByRole("checkbox", { name: "shop" })).toBeChecked();
  await button(dialog(page), "Cancel").click();
  await perform(button(row(page, "server"), "Access"), { [ALL]: true });
  await expect(row(page, "server").locator(".title")).toHaveText("server Collaborator · gets no prompts or uncommitted code");
  await perform(button(row(page, "server"), "Access"), { "Prompts and uncommitted code": "Send them: it is my own machine" });
  await expect(row(page, "server").locator(".title")).toHaveText("server Collaborator");
  await perform(button(row(page, "server"), "Revoke"));
  await expect(row(page, "server")).toContainText("Revoked");
  expect(bare.laptop.run("devices").items.map((it: Json) => [it.name, it.revoked]).sort()).toEqual([["laptop", false], ["server", true]]);
});

test("a device's projects go by id, and its form changes only what was touched", async ({ page, bare: { laptop, origin }, world }) => {
  const [app, , old] = ["app", "app", "old"].map((name) => laptop.call("create_project", { name, objective: "o" }).id);
  const vps = (): Json => laptop.run("devices").items.find((it: Json) => it.name === "vps");
  await page.goto(`${origin}/node/devices`);
  await button(page, "Pair a device").click();
  await submit(page);
  await expect(dialog(page).getByRole("alert")).toContainText("Tick the projects");
  await fill(page, { [ALL]: true, [`app (${app.slice(0, 8)})`]: true, old: true });
  await expect(dialog(page).getByRole("checkbox", { name: ALL })).not.toBeChecked();
  await submit(page);
  const command = await page.locator("#outcome code").first().innerText();
  await button(page, "Close").click();
  world.device("vps").run("pair", command.replace("malote pair ", ""));
  expect(vps()).toMatchObject({ role: "collaborator", projectIds: [app, old] });

  laptop.call("delete_project", { projectId: old, confirmation: "old" });
  await page.reload();
  await button(row(page, "vps"), "Access").click();
  await expect(dialog(page).locator(".tick:has(:checked)")).toHaveText([`app (${app.slice(0, 8)})`, "old, in the trash"]);
  await expectAccessible(page);
  // What is taken away while the form is open stays away.
  laptop.run("devices", "set", "vps", "--only", old);
  await fill(page, { Role: "Observer" });
  await submit(page);
  await expect(row(page, "vps")).toContainText("Observer · projects: 1");
  expect(vps()).toMatchObject({ role: "observer", projectIds: [old] });
});

test("a token is shown once, works, and is revoked; each client's command is one that setup takes", async ({ page, bare, request, world }) => {
  await page.goto(`${bare.origin}/node/tokens`);
  await perform(button(page, "New token"), { "The agent's name": "cloud", Role: "Observer", shop: true, "Hours until it ends, if ever": "48" });
  const headers = { Authorization: `Bearer ${await dialog(page).locator("code").innerText()}` };
  await button(page, "Close").click();
  await expect(row(page, "cloud")).toContainText(/shop.*ends in 2 days.*Observer/s);
  const call = async () => (await request.post(`${bare.origin}/api/v1/list_tasks`, { headers })).status();
  expect(await call()).toBe(200);
  await perform(button(row(page, "cloud"), "Revoke"));
  expect(await call()).toBe(401);
  await page.getByRole("link", { name: "Audit" }).click();
  await expect(page.locator("tbody tr code")).toHaveText(["auth.token_revoked", "auth.token_created", "auth.signed_in"]);

  await page.getByRole("link", { name: "Connect a client" }).click();
  const commands = await row(page, "malote setup").locator("code").allInnerTexts();
  expect(commands).toHaveLength(9);
  for (const command of commands) expect(bare.laptop.text([...command.split(" ").slice(1), "--print"], "", { HOME: world.folder })).toContain("mcp");
});

test("a backup is made, drilled, restored and deleted", async ({ page, bare, tolerated }) => {
  tolerated.push(GONE);
  await page.goto(`${bare.origin}/node/backups`);
  await perform(button(page, "Back up now"), { "A label, if you like": "Locked", Passphrase: "correct horse" });
  await perform(button(page, "Back up now"), { "A label, if you like": "Plain" });
  await perform(button(row(page, "Locked"), "Drill"), { Passphrase: "correct horse" });
  await expect(dialog(page)).toContainText(/Passed.*Projects verified: 1/s);
  await button(page, "Close").click();
  await perform(button(row(page, "Locked"), "Delete"));
  await expect(row(page, "Locked")).toHaveCount(0);
  bare.laptop.call("create_task", { title: "After the backup" });
  await perform(button(row(page, "Plain"), "Restore"), { "Replace what this node holds, and restart it": true });
  await expect(row(page, "projects: 1")).toHaveCount(2);
  await expect(page.locator("#gone")).toBeHidden();
  expect(bare.laptop.call("list_tasks").total).toBe(0);
});

test("a member signs in by password, has only their projects, and can be shut out", async ({ page, bare, browser, tolerated }) => {
  tolerated.push(GONE);
  bare.laptop.call("create_project", { name: "Private", objective: "Not theirs." });
  const served = bare.laptop.run("serve", "--listen", "127.0.0.1:0").url;
  await page.goto(`${bare.origin}/node/members`);
  await perform(button(page, "New member"), { Username: "editor", Password: "first password" });
  await perform(button(page, "Set a password"), { Password: "second password" });
  await page.goto(`${bare.project}/settings`);
  await perform(button(page, "Add a member"), { Username: "editor" });
  await expect(row(page, "editor")).toContainText("Collaborator");

  const theirs = await browser.newPage();
  await theirs.goto(`${served}${new URL(bare.project).pathname}/charter`);
  await expectAccessible(theirs);
  await theirs.getByLabel("Username").fill("editor");
  await theirs.getByLabel("Password").fill("first password");
  await button(theirs, "Sign in").click();
  await expect(theirs.getByRole("alert")).toContainText("password");
  await theirs.getByLabel("Password").fill("second password");
  await button(theirs, "Sign in").click();
  await perform(button(theirs, "Propose a change"), { Objective: "Sell more." });
  await expect(content(theirs)).toContainText(/Pending.*editor/s);
  const { actions, views } = await actionsOffered(theirs, served);
  expect(actions).toContain("/do/create_task");
  expect(actions.filter((it) => /project|approval|set_charter|token|_member|import|require/.test(it))).toEqual(["/do/update_project"]);
  expect(views.filter((view) => view.startsWith("/node")).sort()).toEqual(["/node/connect", "/node/metrics", "/node/transfer"]);
  await theirs.goto(served);
  await expect(theirs.locator(".project h2")).toHaveText(["shop"]);

  await button(row(page, "editor"), "Remove").click();
  await expect(content(theirs)).toContainText("No project yet");
  await page.goto(`${bare.origin}/node/members`);
  await button(page, "Disable").click();
  await expect(theirs.locator("#signed-out")).toBeVisible();
  await button(page, "Enable").click();
  await expect(row(page, "editor")).toContainText("Active");
  await theirs.close();
});

test("an observer's token sees every view of a project, and no action", async ({ page, shop, tolerated }) => {
  tolerated.push(UNAUTHORIZED);
  const { token } = shop.laptop.run("token", "create", "watcher", "--role", "observer");
  await page.getByRole("button", { name: "Preferences" }).click();
  await button(page, "Sign out").click();
  await page.getByText("Use an account or a token").click();
  await expectAccessible(page);
  await page.getByLabel("Or a token").fill(token);
  await button(page, "Use the token").click();
  await expect(page.locator(".me")).toContainText("watcher");
  const { actions, views } = await actionsOffered(page, shop.project);
  expect(actions).toEqual([]);
  expect(views).toEqual(expect.arrayContaining(["P/conflicts", "P/board/ID", "P/tasks/ID tab=brief", "P/settings", "/trash", "/node/devices"]));
  await page.goto(`${shop.project}/settings`);
  await expect(content(page).locator("[download]")).toHaveText(["Markdown", "Axon Works bundle"]);
});

test("the person at an observer's device is offered only what is that device's own", async ({ page, shop, world }) => {
  const screen = world.device("screen");
  screen.run("pair", shop.laptop.run("pair", "--role", "observer").ticket);
  const { actions } = await actionsOffered(page, (await signIn(page, screen)).origin);
  const own = ["add_project_member", "create_account", "create_auth_token", "create_backup", "pause_sync", "revoke_auth_token", "sync_now"];
  expect(actions).toEqual(own.map((action) => `/do/${action}`));
  await page.goto(`${new URL(page.url()).origin}/node/devices`);
  await button(page, "Sync now").click();
  await expect(page.locator("#toasts")).toContainText("Level with");
});

test("a link signs in once, and a link from another site finds the session", async ({ page, bare, browser, tolerated }) => {
  tolerated.push(UNAUTHORIZED);
  const { url } = bare.laptop.run("dashboard", "--no-open");
  await page.goto(url);
  const other = await browser.newPage();
  await other.goto(url);
  await expect(other.getByRole("alert")).toContainText("used already");
  await other.close();

  await page.goto(`data:text/html,<a href="${bare.project}/board">Board</a>`);
  await page.getByRole("link").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Board");
  await button(page, "New card").click();
  await fill(page, { Title: "Kept" });
  bare.laptop.run("token", "revoke", "dashboard");
  await expect(page.locator("#signed-out")).toBeVisible();
  await expect(dialog(page).getByRole("textbox", { name: "Title" })).toHaveValue("Kept");
});
